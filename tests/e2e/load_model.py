"""What each load should do, row by row, in the plainest Python."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

START = "1900-01-01 00:00:00"
UNREADABLE = "no number"
VALUES = ("id", "a", "b", "c", "v")


def pick(row, names):
    return {name: row[name] for name in names}


def grouped(rows, name):
    groups = defaultdict(list)
    for row in rows:
        groups[row[name]].append(row)
    return groups


@dataclass
class Model:
    """`a` is an ordinary column, `b` may be of type 3, `c` of type 1, and `v` may be latest_by."""

    load: str
    keyed: bool = True
    by_period: bool = False
    surrogate: bool = False
    latest: str | None = None
    missing: bool = False
    flags: bool = False
    previous: bool = False
    overwrite: bool = False
    table: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)

    @property
    def dated(self):
        return self.load == "scd2" and self.latest == "timestamp"

    @property
    def columns(self):
        return [*VALUES, *["old_b"] * self.previous, *["valid_from", "valid_to", "is_current"] * (self.load == "scd2")]

    def run(self, rows, now):
        """Returns the counts that are not 0."""
        self.counts = Counter(read=len(rows))
        accepted = self.accept(rows)
        if self.load == "replace":
            periods = {row["a"] for row in accepted}
            self.delete(lambda stored: not self.by_period or stored["a"] in periods)
        for row in accepted:
            self.counts[getattr(self, self.load)(row, now)] += 1
        if self.missing:
            self.remove_missing({row["id"] for row in rows}, now)
        return dict(+self.counts)

    def accept(self, rows):
        shared = Counter(row["id"] for row in rows)
        good = [row for row in rows if row["b"] != UNREADABLE and not (self.keyed and row["id"] is None)]
        if self.keyed and not self.latest:
            good = [row for row in good if shared[row["id"]] == 1]
        self.counts["rejected"] += len(rows) - len(good)
        if not self.latest:
            return good
        winners = []
        for of_key in grouped(good, "id").values():
            for rivals in grouped(of_key, "v").values() if self.dated else [of_key]:
                winners += self.newest(rivals)
        return sorted(winners, key=lambda row: row["v"])

    def newest(self, rivals):
        best = [row for row in rivals if row["v"] == max(rival["v"] for rival in rivals)]
        tied = any(row != best[0] for row in best)
        self.counts["rejected"] += len(best) * tied
        self.counts["skipped"] += len(rivals) - (len(best) if tied else 1)
        return [] if tied else best[:1]

    def versions(self, row):
        return [stored for stored in self.table if stored["id"] == row["id"]]

    def current(self, row):
        return next((stored for stored in self.versions(row) if stored.get("is_current") != "false"), None)

    def delete(self, goes):
        kept = [stored for stored in self.table if not goes(stored)]
        self.counts["deleted"] += len(self.table) - len(kept)
        self.table = kept

    def insert(self, row, **more):
        self.table.append(pick(row, VALUES) | {"old_b": None} | more)
        return "inserted"

    def update(self, stored, row):
        if stored["b"] != row["b"]:
            stored["old_b"] = stored["b"]
        stored |= pick(row, VALUES)

    def close(self, stored, at):
        stored |= {"valid_to": max(at, stored["valid_from"]), "is_current": "false"}

    def remove_missing(self, present, now):
        if self.load == "merge":
            self.delete(lambda stored: stored["id"] not in present)
            return
        for stored in self.table:
            if stored["id"] not in present and stored["is_current"] == "true":
                self.close(stored, now)
                self.counts["deleted"] += 1

    def append(self, row, _now):
        stored = self.keyed and self.current(row)
        if not stored:
            return self.insert(row)
        return "unchanged" if pick(stored, VALUES) == pick(row, VALUES) else "rejected"

    def replace(self, row, _now):
        return self.insert(row)

    def merge(self, row, _now):
        stored = self.current(row)
        if stored and self.latest and row["v"] < stored["v"]:
            return "skipped"
        if row["gone"]:
            self.delete(lambda other: other is stored)
            return "skipped"
        if not stored:
            return self.insert(row)
        if pick(stored, VALUES) == pick(row, VALUES):
            return "unchanged"
        self.update(stored, row)
        return "updated"

    def is_outdated(self, row):
        versions = self.versions(row)
        if not self.latest or not versions:
            return False
        ended = versions[-1]["valid_to"]
        return row["v"] < versions[-1]["v"] or bool(self.dated and self.flags and ended and row["v"] < ended)

    def scd2(self, row, now):
        if self.is_outdated(row):
            return "skipped"
        stored, at = self.current(row), row["v"] if self.dated else now
        if row["gone"]:
            if stored:
                self.close(stored, at)
                self.counts["deleted"] += 1
            return "skipped"
        if stored:
            outcome = self.change_version(stored, row, at)
        else:
            past = self.versions(row)
            begins = max(at, past[-1]["valid_to"]) if past else START
            outcome = self.insert(row, valid_from=begins, valid_to=None, is_current="true")
        for version in self.versions(row) if self.overwrite else []:
            version["c"] = row["c"]
        return outcome

    def change_version(self, stored, row, at):
        changed = {name for name in VALUES if stored[name] != row[name]} - ({"v"} if self.dated else set())
        if changed - {*"b" * self.previous, *"c" * self.overwrite}:
            self.table.append(dict(stored))
            self.close(stored, at)
            self.table[-1]["valid_from"] = stored["valid_to"]
            stored = self.table[-1]
        self.update(stored, row)
        return "updated" if changed else "unchanged"
