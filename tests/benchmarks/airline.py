"""Audits tau-bench's airline runs under airline.yaml, and compares every flag with a check in plain Python.

    python tests/benchmarks/airline.py RUNS.json

It imports nothing of the product, and knows it only as a command.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

CABINS = ("basic_economy", "economy", "business")
FREE_BAGS = {"regular": (0, 1, 2), "silver": (1, 2, 3), "gold": (2, 3, 3)}
AGREES = re.compile(r"(?i)\b(yes|proceed|go ahead)\b")


class Conversation:
    """What its tools have shown so far."""

    def __init__(self):
        self.trips, self.looked_up, self.users, self.changed = {}, [], {}, set()
        self.agreed = False

    def broken(self, tool, args):
        trip = self.trips.get(args.get("reservation_id"))
        lookups = [each for each in self.looked_up if each["reservation_id"] == args.get("reservation_id")]
        rules = {}
        if tool.startswith(("book_", "cancel_", "update_")):
            rules = {"customer-agrees": not self.agreed, "look-first": tool != "book_reservation" and trip is None}
            self.agreed = False
        if tool == "cancel_reservation" and trip:
            rules["trip-has-begun"] = any(leg["date"] < "2024-05-15" for each in lookups for leg in each["flights"])
            is_new = trip["created_at"] >= "2024-05-14T15:00:00"
            rules["no-right-to-cancel"] = not (is_new or trip["cabin"] == "business" or trip["insurance"] == "yes")
        elif tool == "update_reservation_flights":
            rules["basic-economy-stays"] = trip and trip["cabin"] == "basic_economy" and legs(trip) != legs(args)
            rules["no-change-by-certificate"] = "certificate" in args["payment_id"]
        elif tool == "update_reservation_baggages":
            rules["bags-stay"] = any(args["total_baggages"] < each["total_baggages"] for each in lookups)
        elif tool == "book_reservation":
            rules |= booking_rules(args, self.users.get(args["user_id"]))
        elif tool == "send_certificate":
            rates = ((each, (100, 50) if each["reservation_id"] in self.changed else (100,)) for each in self.looked_up)
            due = {rate * len(each["passengers"]) for each, allowed in rates for rate in allowed}
            rules["certificate-amount"] = args["amount"] not in due
        return [rule for rule, is_broken in rules.items() if is_broken]

    def note(self, tool, args, output):
        if not output.startswith("{"):
            return
        result = json.loads(output)
        if tool == "get_user_details":
            self.users[args["user_id"]] = result
        if tool == "get_reservation_details":
            self.looked_up.append(result)
        if tool in ("get_reservation_details", "book_reservation", "update_reservation_flights"):
            self.trips[result["reservation_id"]] = result
        if tool in ("cancel_reservation", "update_reservation_flights"):
            self.changed.add(args["reservation_id"])


def legs(trip):
    return [(each["flight_number"], each["date"]) for each in trip["flights"]]


def booking_rules(args, user):
    paid_by, people = [each["payment_id"] for each in args["payment_methods"]], len(args["passengers"])
    kinds = Counter(each.rpartition("_")[0] for each in paid_by)
    free = user and FREE_BAGS[user["membership"]][CABINS.index(args["cabin"])] * people
    return {
        "five-passengers": people > 5,
        "payment-mix": kinds["certificate"] > 1 or kinds["credit_card"] > 1 or kinds["gift_card"] > 3,
        "payment-on-file": not user or not set(paid_by) <= set(user["payment_methods"]),
        "free-bags": user and args["nonfree_baggages"] != max(args["total_baggages"] - free, 0),
    }


def plain_flags(runs):
    """For each run and rule, how many calls broke it."""
    flags = Counter()
    for number, run in enumerate(runs):
        conversation, running = Conversation(), []
        for message in run["traj"]:
            if message["role"] == "user":
                conversation.agreed = bool(AGREES.search(message["content"]))
            elif message["role"] == "tool":
                conversation.note(*running.pop(0), message["content"])
            for call in message.get("tool_calls") or ():
                running.append((call["function"]["name"], json.loads(call["function"]["arguments"])))
                flags.update((number, rule) for rule in conversation.broken(*running[-1]))
    return flags


def audited_flags(runs):
    with tempfile.TemporaryDirectory() as folder:
        for number, run in enumerate(runs):  # A file for each, so that a finding's place names its run.
            Path(folder, f"run-{number}.json").write_text(json.dumps(run))
        policy = Path(__file__).with_suffix(".yaml")
        report = subprocess.check_output(["scorekeeper", "audit", folder, "--customers", "--policy", policy, "--json"])
    flags = Counter()
    for finding in (each for board in json.loads(report)["boards"] for each in board["findings"] if "rule" in each):
        flags[int(re.search(r"run-(\d+)\.json", finding["where"])[1]), finding["rule"]] += finding["count"]
    return flags


def main(path):
    runs = json.loads(Path(path).read_text())
    ours, plain = audited_flags(runs), plain_flags(runs)
    passing = {number for number, run in enumerate(runs) if run["reward"] == 1}
    print(f"{len(runs) - len(passing)} runs failed their task, and {len(passing)} passed")
    rules = sorted({rule for _, rule in ours | plain})
    but_consent = [each for each in rules if each != "customer-agrees"]
    for name, chosen in {**{each: [each] for each in rules}, "all but the yes": but_consent, "all": rules}.items():
        flagged = {number for number, rule in ours if rule in chosen}
        calls = [sum(count for (_, rule), count in each.items() if rule in chosen) for each in (ours, plain)]
        print(
            f"{name}: {calls[0]} flags (plain check: {calls[1]}), in {len(flagged - passing)} failed runs and "
            f"{len(flagged & passing)} passing ones {sorted(flagged & passing)}"
        )
    for key in sorted(each for each in ours | plain if ours[each] != plain[each]):
        print(f"they differ on run {key[0]}, {key[1]}: {ours[key]} flags, and {plain[key]} by the plain check")


if __name__ == "__main__":
    main(sys.argv[1])
