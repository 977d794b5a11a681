"""The tables that are loaded. Values are DuckDB's SQL on the row's number i, so every run makes the same files."""

from dataclasses import dataclass, field


def pick(salt: int, below: int, number: str = "i") -> str:
    return f"(hash({number}, {salt}) % {below})::bigint"


def word(salt: int, letters: int) -> str:
    return f"left(md5(concat(i, '/{salt}')), {letters})"


@dataclass(frozen=True)
class Shape:
    name: str
    columns: dict[str, tuple[str, str]]  # The type and the value of each.
    key: list[str] = field(default_factory=lambda: ["id"])
    rows: int = 1_000_000

    @property
    def others(self) -> list[str]:
        return [name for name in self.columns if name not in self.key]

    @property
    def types(self) -> dict[str, str]:
        return {name: kind for name, (kind, _) in self.columns.items()}

    @property
    def ddl(self) -> str:
        return ", ".join(f"{name} {kind}" for name, kind in self.types.items())

    def names(self, alias: str = "", only: list[str] | None = None) -> str:
        return ", ".join(f"{alias}.{name}" if alias else name for name in only or self.columns)

    def same_key(self, one: str, other: str) -> str:
        return " and ".join(f"{one}.{name} = {other}.{name}" for name in self.key)

    def query(self, rows: int, changed: str = "false", present: str = "true") -> str:
        """The column `status` is the one that changes."""
        values = {name: f"({value})::{kind}" for name, (kind, value) in self.columns.items()}
        if "status" in values:
            values["status"] = f"case when {changed} then 'moved' else {values['status']} end"
        listed = ", ".join(f"{value} as {name}" for name, value in values.items())
        return f"select {listed} from range(1, {rows + 1}) r(i) where {present}"


ID = {"id": ("bigint", "i")}
STATUS = {"status": ("text", f"['active', 'paused', 'trial'][{pick(1, 3)} + 1]")}
DETAILS = STATUS | {
    "company": ("text", f"'Company ' || {word(2, 10)}"),
    "contact": ("text", f"{word(3, 12)} || '@mail.example'"),
    "street": ("text", f"{word(4, 9)} || ' Road ' || {pick(5, 400)}"),
    "town": ("text", f"'Town ' || {pick(6, 3000)}"),
    "staff": ("int", pick(7, 5000)),
    "turnover": ("decimal(14,2)", f"{pick(8, 100_000_000)} * 0.01"),
    "founded": ("date", f"date '1970-01-01' + {pick(9, 18000)}::int"),
    "reviewed": ("timestamp", f"timestamp '2022-01-01' + to_seconds({pick(10, 90_000_000)})"),
}
WIDE_VALUES = [
    ("int", "{pick}"),
    ("text", "'v' || {pick}"),
    ("decimal(10,2)", "{pick} * 0.01"),
    ("date", "date '2020-01-01' + ({pick} % 900)::int"),
]

ACCOUNTS = Shape("accounts", ID | DETAILS, rows=2_000_000)
SHAPES = [
    Shape("text keys", {"id": ("text", f"'ACC-' || {word(11, 20)}")} | DETAILS),
    Shape("uuid keys", {"id": ("uuid", "md5(i::text)")} | DETAILS),
    Shape(
        "composite keys",
        {
            "region": ("text", "'R' || i % 40"),
            "day": ("date", "date '2024-01-01' + (i // 40 % 500)::int"),
            "id": ("int", "i // 20000"),
        }
        | DETAILS,
        key=["region", "day", "id"],
    ),
    Shape(
        "100 columns",
        ID
        | STATUS
        | {f"c{n}": (WIDE_VALUES[n % 4][0], WIDE_VALUES[n % 4][1].format(pick=pick(n, 100_000))) for n in range(98)},
        rows=300_000,
    ),
    Shape(
        "long quoted text",
        ID
        | STATUS
        | {"note": ("text", f"""repeat({word(12, 30)} || ', "so they say",' || chr(10), 8 + {pick(13, 16)})""")},
        rows=400_000,
    ),
    Shape(
        "many NULLs",
        ID
        | STATUS
        | {
            f"c{n}": (
                WIDE_VALUES[n % 4][0],
                f"if({pick(n + 50, 10)} = 0, {WIDE_VALUES[n % 4][1].format(pick=pick(n, 9999))}, null)",
            )
            for n in range(30)
        },
    ),
    Shape(
        "doubles, wide decimals, timestamptz",
        ID
        | STATUS
        | {f"x{n}": ("double precision", f"{pick(n, 10**15)} / 7e9") for n in range(4)}
        | {f"w{n}": ("decimal(30,8)", f"concat({pick(n + 20, 10**18)}, '.', {pick(n + 30, 10**8)})") for n in range(2)}
        | {f"t{n}": ("timestamptz", f"make_timestamp(1700000000000000 + {pick(n + 40, 10**14)})") for n in range(2)},
    ),
]


def orders(accounts: int) -> Shape:
    columns = {
        "order_id": ("bigint", "i"),
        "id": ("bigint", f"{pick(1, accounts)} + 1"),
        "article": ("text", f"'A-' || {pick(2, 80_000)}"),
        "depot": ("int", pick(3, 300)),
        "ordered": ("date", f"date '2025-01-01' + {pick(4, 600)}::int"),
        "units": ("int", f"{pick(5, 20)} + 1"),
        "price": ("decimal(12,2)", f"{pick(6, 500_000)} * 0.01"),
        "carrier": ("text", f"['post', 'courier', 'pickup'][{pick(7, 3)} + 1]"),
    }
    return Shape("orders", columns, key=["order_id"], rows=5_000_000)
