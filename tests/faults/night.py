"""What an undisturbed night does, against which a disturbed one is judged."""

import json
import signal
import time
from collections import Counter

import scenario

MOMENTS = ("locked", "planned", "written", "before commit", "committed", "cached", "archived one")


def difference(found, wanted):
    found, wanted = Counter(found), Counter(wanted)
    return f"it has {list(found - wanted)[:3]} and lacks {list(wanted - found)[:3]}"


class Night:
    def __init__(self, warehouse, number):
        """Leaves the warehouse as it is after the night."""
        self.warehouse, self.name = warehouse, f"night{number}"
        self.at = ("--at", f"2026-03-0{number}")
        scenario.deliver(warehouse, number)
        warehouse.save(self.name)

        self.history = {unit: [warehouse.state()[unit]] for unit in dict.fromkeys(scenario.UNIT_OF.values())}
        self.done_at = {}
        self.moments = []
        for mapping in scenario.MAPPINGS:
            self.study(mapping)

        self.restore()
        began = time.monotonic()
        warehouse.run(*self.at)
        self.seconds = time.monotonic() - began
        self.final = warehouse.state()
        for unit, states in self.history.items():
            assert len(states) > 1 and states[-1] == self.final[unit], difference(states[-1], self.final[unit])

    def study(self, mapping):
        """Notes the mapping's steps, and the state after each of its transactions."""
        [plan] = self.warehouse.davit("plan", "--json", mapping, *self.at).json["mappings"]
        names = dict.fromkeys([*(step["name"] for step in plan["steps"]), *MOMENTS])
        self.moments += [(mapping, name) for name in names]

        unit = scenario.UNIT_OF[mapping]
        while True:
            assert self.run_until("committed", mapping)
            state = self.warehouse.state()[unit]
            if state == self.history[unit][-1]:
                break
            self.history[unit].append(state)
            assert len(self.history[unit]) <= 3, f"{mapping} changes at each rerun"
        self.done_at[mapping] = len(self.history[unit]) - 1

    def run_until(self, moment, mapping):
        """Returns whether the run got there, and was killed."""
        self.warehouse.env = {"DAVIT_KILL_AT": moment}
        outcome = self.warehouse.davit("run", mapping, *self.at, status=None)
        self.warehouse.env = {}
        assert outcome.status in (0, -signal.SIGKILL), outcome
        return outcome.status != 0

    def restore(self):
        self.warehouse.restore(self.name)

    def start(self, **options):
        return self.warehouse.start("run", "--json", *self.at, text=True, **options)

    def check_old_or_new(self, report):
        """The run's report, if it lived to give one, must also say rightly which loads have committed."""
        state = self.warehouse.state()
        assert not state["other tables"], f"work tables are left: {state['other tables']}"
        for unit, states in self.history.items():
            assert state[unit] in states, f"{unit} is neither old nor new: {difference(state[unit], states[-1])}"
        for mapping in json.loads(report)["mappings"] if report else []:
            unit = scenario.UNIT_OF[mapping["name"]]
            done = self.history[unit].index(state[unit]) >= self.done_at[mapping["name"]]
            in_doubt = "may have committed" in (mapping.get("error") or "")
            assert in_doubt or done == (mapping["status"] == "ok"), f"the report is wrong: {mapping}"

    def check_final(self):
        state = self.warehouse.state()
        for unit in sorted({*state, *self.final}):
            assert state[unit] == self.final[unit], f"{unit} differs: {difference(state[unit], self.final[unit])}"

    def check_recovery(self, report=""):
        self.check_old_or_new(report)
        self.warehouse.run(*self.at)
        self.check_final()
