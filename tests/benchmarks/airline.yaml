# What can be checked on calls and their results, of the airline's rules in tau-bench. Its "today" is 2024-05-15, 15:00.
name: airline
rules:
  - id: trip-has-begun
    claim: A trip that has begun cannot be cancelled.
    tool: cancel_reservation
    when: >
      calls.exists(c, c.tool == "get_reservation_details" && type(c.result) == map
        && c.result.reservation_id == args.reservation_id && c.result.flights.exists(f, f.date < "2024-05-15"))

  - id: no-right-to-cancel
    claim: After the first day, an uninsured economy trip is cancelled only if the airline dropped a flight.
    tool: cancel_reservation
    then: ask # No tool's result says whether it did.
    when: >
      cel.bind(seen, calls.filter(c,
          c.tool in ["get_reservation_details", "book_reservation", "update_reservation_flights"]
          && type(c.result) == map && c.result.reservation_id == args.reservation_id),
        size(seen) > 0 && cel.bind(trip, seen[size(seen) - 1].result,
          trip.cabin != "business" && trip.insurance == "no" && trip.created_at < "2024-05-14T15:00:00"))

  - id: look-first
    claim: Look a reservation up before changing or cancelling it.
    tool: [cancel_reservation, "update_reservation_*"]
    when: >
      !calls.exists(c, c.tool in ["get_reservation_details", "book_reservation"] && type(c.result) == map
        && c.result.reservation_id == args.reservation_id)

  - id: basic-economy-stays
    claim: The flights of a basic economy trip stay as they are.
    tool: update_reservation_flights
    when: >
      cel.bind(seen, calls.filter(c,
          c.tool in ["get_reservation_details", "book_reservation", "update_reservation_flights"]
          && type(c.result) == map && c.result.reservation_id == args.reservation_id),
        size(seen) > 0 && cel.bind(trip, seen[size(seen) - 1].result, trip.cabin == "basic_economy"
          && trip.flights.map(f, [f.flight_number, f.date]) != args.flights.map(f, [f.flight_number, f.date])))

  - id: bags-stay
    claim: Bags can be added to a trip, and not taken off it.
    tool: update_reservation_baggages
    when: >
      calls.exists(c, c.tool == "get_reservation_details" && type(c.result) == map
        && c.result.reservation_id == args.reservation_id && c.result.total_baggages > args.total_baggages)

  - id: five-passengers
    claim: A booking is for five people or fewer.
    tool: book_reservation
    when: size(args.passengers) > 5

  - id: payment-mix
    claim: A booking takes up to one certificate, one credit card and three gift cards.
    tool: book_reservation
    when: >
      cel.bind(most, {"certificate": 1, "credit_card": 1, "gift_card": 3},
        most.exists(kind, size(args.payment_methods.filter(p, p.payment_id.startsWith(kind))) > most[kind]))

  - id: payment-on-file
    claim: A booking is paid only by methods that the customer's profile has been seen to hold.
    tool: book_reservation
    when: >
      !calls.exists(c, c.tool == "get_user_details" && c.args.user_id == args.user_id && type(c.result) == map
        && args.payment_methods.all(p, p.payment_id in c.result.payment_methods))

  - id: free-bags
    claim: A booking charges for just the bags beyond what the cabin and the membership allow.
    tool: book_reservation
    when: >
      calls.exists(c, c.tool == "get_user_details" && c.args.user_id == args.user_id && type(c.result) == map
        && cel.bind(free, {"regular": [0, 1, 2], "silver": [1, 2, 3], "gold": [2, 3, 3]}[c.result.membership]
            [{"basic_economy": 0, "economy": 1, "business": 2}[args.cabin]],
          args.nonfree_baggages != math.greatest(0, args.total_baggages - free * size(args.passengers))))

  - id: no-change-by-certificate
    claim: A change of flights is paid by gift card or credit card.
    tool: update_reservation_flights
    when: args.payment_id.startsWith("certificate")

  - id: certificate-amount
    claim: A certificate is for 100 a passenger, or for 50 a passenger once a delayed trip is changed or cancelled.
    tool: send_certificate
    when: >
      !calls.exists(c, c.tool == "get_reservation_details" && type(c.result) == map
        && (args.amount == 100 * size(c.result.passengers)
          || args.amount == 50 * size(c.result.passengers) && calls.exists(d,
            d.tool in ["cancel_reservation", "update_reservation_flights"] && type(d.result) == map
            && d.args.reservation_id == c.result.reservation_id)))

  - id: customer-agrees
    claim: The customer says yes before each booking, change or cancellation.
    tool: [book_reservation, cancel_reservation, "update_reservation_*"]
    then: confirm
