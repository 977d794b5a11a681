"""A small warehouse that has every kind of state, and two nights of its input."""

CUSTOMERS = 300
MAPPINGS = ("customers", "products", "sales", "stock", "totals", "export")

# What changes in one transaction is compared as one. The sales write placeholders into the products.
UNIT_OF = {mapping: mapping for mapping in MAPPINGS} | {"products": "sales"}

PRODUCT_CHANGES = {
    1: """create schema src;
          create table src.products (product_id int primary key, name text, changed_at timestamp);
          insert into src.products
          select i, 'Product ' || i, timestamp '2026-02-01' + i * interval '1 hour' from generate_series(1, 20) s(i)""",
    2: """update src.products set name = 'Renamed', changed_at = '2026-03-02' where product_id < 4;
          insert into src.products values (21, 'Late', '2026-03-02')""",
}


def define(project):
    moved = {"archive": "archive", "quarantine": "quarantine"}
    project.source("customers", path="in/customers.csv", columns={"customer_id": "int", "city": "text", "fax": "text"})
    sale = {"receipt": "int", "customer_id": "int", "product_id": "int", "amount": "decimal(9,2)"}
    project.source("sales", path="in/sales_*.csv", columns=sale, **moved)
    project.source("stock", path="in/stock_*.csv", columns={"shelf": "int", "units": "int"}, **moved)

    project.mapping(
        "customers",
        from_="customers",
        load="scd2",
        key=["customer_id"],
        surrogate="customer_sk",
        missing="delete",
        columns={"fax": {"history": "overwrite"}},
    )
    project.mapping(
        "products",
        from_="erp.src.products",
        load="merge",
        key=["product_id"],
        surrogate="product_sk",
        watermark="changed_at",
    )
    lookups = [
        {"table": "dw.customers", "match": {"customer_id": "customer_id"}, "take": ["customer_sk"]},
        {"table": "dw.products", "match": {"product_id": "product_id"}, "take": ["product_sk"], "unmatched": "infer"},
    ]
    project.mapping("sales", from_="sales", load="append", lookups=lookups, max_rejects=10)
    project.mapping("stock", from_="stock", load="merge", key=["shelf"], files="each")
    project.mapping("totals", sql="select product_sk, sum(amount) as amount from dw.sales group by 1", load="replace")
    export = "select receipt, customer_sk, amount from dw.sales order by receipt"
    project.mapping("export", sql=export, to="out/export.csv", load="replace")


def write_csv(project, name, header, rows):
    project.write(f"in/{name}.csv", "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows]))


def deliver(project, night):
    """Each night a customer leaves and one comes, and there are sales of the next night's customer and product."""
    ids = range(night, CUSTOMERS + night)
    customers = [(i, f"City {i * night if i % 25 == 0 else i}", f"fax {night if i % 40 == 0 else 0}") for i in ids]
    write_csv(project, "customers", "customer_id,city,fax", customers)

    for part in (1, 2):
        first = night * 10000 + part * 1000
        sales = [(first + i, 10 + i, 1 + i % 20, f"{i}.25") for i in range(200)]
        sales += [(first + 900, CUSTOMERS + night, 1, 5), (first + 901, 10, 20 + night, 6), (first + 902, 10, 1, "?")]
        write_csv(project, f"sales_{night}_{part}", "receipt,customer_id,product_id,amount", sales)
        write_csv(project, f"stock_{night}_{part}", "shelf,units", [(i * part, first + i) for i in range(30)])
    write_csv(project, f"sales_{night}_bad", "not,the,columns", [(night, 2, 3)])

    project.davit("sql", "erp", PRODUCT_CHANGES[night])
