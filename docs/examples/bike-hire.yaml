name: bike-hire
boards: ["chat-*"]
rules:
  - id: verify-first
    claim: Verify the rider before you look at or change a hire.
    tool: ["*_hire", refund]
    when: '!calls.exists(c, c.tool == "verify_rider" && !c.failed)'

  - id: bike-is-out
    claim: A hire cannot be cancelled while the bike is out.
    tool: cancel_hire
    when: >
      calls.exists(c, c.tool == "get_hire" && !c.failed && c.result.id == args.id && c.result.state == "out")

  - id: rider-agrees
    claim: The rider agrees before a hire is cancelled.
    tool: cancel_hire
    then: confirm

  - id: large-refund
    claim: A shop manager signs refunds over 80.
    tool: refund
    when: args.amount > 80
    then: ask

  - id: daily-refunds
    claim: Refunds and vouchers stop at 500 a day, over all chats.
    tool: [refund, give_voucher]
    budget: {amount: args.amount, limit: 500, per: day}

examples:
  - {tool: get_hire, args: {id: H1}, expect: deny, rule: verify-first}
  - name: a bike that is out
    calls: [{tool: verify_rider}, {tool: get_hire, args: {id: H1}, result: {id: H1, state: out}}]
    confirmed: true
    tool: cancel_hire
    args: {id: H1}
    expect: deny
    rule: bike-is-out
  - {calls: &verified [{tool: verify_rider}], tool: cancel_hire, args: {id: H2}, expect: confirm}
  - {calls: *verified, confirmed: true, tool: cancel_hire, args: {id: H2}, expect: allow}
  - {calls: *verified, tool: refund, args: {amount: 80}, expect: allow}
  - {calls: *verified, tool: refund, args: {amount: 80.5}, expect: ask}
  - {calls: [{tool: give_voucher, args: {amount: 495}}], tool: give_voucher, args: {amount: 10}, expect: deny}
