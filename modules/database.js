/* The database route, on which the input's rows stay in the target's database.
 *
 *   in place   one INSERT reads, looks up and writes; a fault ends it, and the load starts over the other way
 *   judged     a work table takes the rows with their faults. Only the suspects, which have a fault or share a key,
 *              are fetched, and the engine words their rejects as it does on any route. */

/* What the input's own table says of a column of the row. */
function reachedColumn(name) {
    return load.reach.columns.filter(function (c) {
        return c.name === name;
    })[0];
}

function isLoose(column) {
    var taken = load.lookups.some(function (lookup) {
        return lookup.take.some(function (pair) {
            return pair.row === column.name && pair.column.loose;
        });
    });
    return taken || Boolean((reachedColumn(column.name) || {}).loose);
}

/* Whether a constraint keeps the rows of @reach apart by the columns @list, among those for which @condition holds. */
function isUniqueBy(reach, list, condition) {
    return reach.constraints.some(function (constraint) {
        return (
            constraint.kind === "unique" &&
            (!constraint.condition || constraint.condition === condition) &&
            constraint.columns.every(function (name) {
                return list.indexOf(name) >= 0;
            })
        );
    });
}

function inputKeyIsUnique() {
    var sources = columns.key.map(function (c) {
        return c.source;
    });
    return columns.key.every(isInput) && isUniqueBy(load.reach, sources);
}

function mayMatchTwice(lookup) {
    var matched = lookup.match.map(function (pair) {
        return pair.column.name;
    });
    var current = lookup.history && !lookup.as_of && lookup.history.current.name;

    return !(lookup.check && !lookup.between) && !isUniqueBy(lookup.reach, matched, current);
}

/* Whether the input may show the target, which `replace` empties before an INSERT reads it. */
function mayReadTarget() {
    return [load].concat(load.lookups).some(function (reader) {
        return !reader.reach.apart;
    });
}

function unenforcedFaults() {
    return faults.filter(function (fault) {
        return !fault.enforced;
    });
}

/* Whether each row can be judged by itself, and then counts for nothing else. */
function rowsStandAlone() {
    return (
        !(load.stages || latest || load.effective || warnings.length || inferring().length) &&
        !load.checks.some(isUniqueCheck)
    );
}

function mayInsertInPlace() {
    return (
        mayGoDirect() &&
        (target.plain || !target.exists) &&
        (!dialect.one_statement || mayPublishInPlace()) &&
        rowsStandAlone() &&
        (!columns.key.length || keyIsEnforced() || inputKeyIsUnique()) &&
        (!unenforcedFaults().length || Boolean(dialect.insist)) &&
        (target.empty || load.module.root !== "replace" || !mayReadTarget()) &&
        /* Looking through a large table for rows that overlap would cost more than a small input's work table. */
        !load.lookups.some(function (lookup) {
            return lookup.sparse && mayMatchTwice(lookup);
        })
    );
}

/* Whether the target may take two of the input's distinct values for one. */
function loosens(column) {
    return column.loose && column.from_other_type;
}

/* Whether rows that are stored as they are can be left out of the work table. No other row has their key. */
function maySift() {
    return (
        load.reach.may_hold_back &&
        !target.empty &&
        rowsStandAlone() &&
        keyIsEnforced() &&
        inputKeyIsUnique() &&
        !columns.key.some(loosens) &&
        !load.lookups.some(mayMatchTwice)
    );
}

/* A database fills a table more quickly while it makes it. */
function mayMakeTableInPlace() {
    return (
        Boolean(dialect.table_from_query) &&
        !target.exists &&
        target.schema_exists &&
        !(load.create_suffix || load.create_rules || dialect.create_suffix() || load.before.length) &&
        !target.columns.some(function (c) {
            return c.spelling;
        })
    );
}

var DATABASE_ROUTE = {
    own_steps: "database",
    sends_rows: false,
    stages: function (chosen) {
        return !chosen.direct;
    },
    numbering: function () {
        return "_davit_row";
    },
    outgoing: function () {
        return "select " + names(flow.columns) + " from " + judgedTable();
    }
};

function chooseDatabasePath() {
    need(dialect.judges_rows, "this database does not hold its values to their types");
    need(!load.pending, "rejected rows wait to be tried again");
    need(!latest || (sortsAlike(latest.type) && !load.loose_key), "the database may sort `latest_by` in another way");

    var inPlace = mayInsertInPlace();
    var chosen = choosePath({ route: DATABASE_ROUTE, in_database: true, direct: inPlace });

    chosen.makes_table = inPlace && mayMakeTableInPlace();
    chosen.sifts = !inPlace && maySift();
    chosen.marks_stored = chosen.sifts && !load.module.own;
    chosen.flow_columns = flowColumns(chosen);
    chosen.judges_flow = !load.module.own && !chosen.refuses;
    chosen.summary = inPlace ? "one statement reads and writes the rows" : "rows are judged in a work table";
    return chosen;
}

function judgedTable() {
    return work(path.judges_flow ? "flow" : "judged");
}

/** The name under which the judged table keeps a column of the row. */
function judgedName(column) {
    var same = columns.all.filter(function (c) {
        return c.source === column.name && c.value === column.sql;
    })[0];
    return same ? same.sql : "_davit_raw_" + load.row.indexOf(column);
}

function judgedLatest() {
    return latest.stored ? latest.sql : judgedName(rowColumn(latest.source));
}

function typedValues(alias) {
    return columns.all
        .map(function (c) {
            return alias + "." + c.value + " as " + c.sql;
        })
        .concat(
            history && history.row_dates ? alias + "._davit_at" : [],
            load.delete_when ? alias + "._davit_delete" : []
        );
}

function judgedInput() {
    return judgedLink([], typedLink([], chain([], load.lookups.length)));
}

function inputKeyMatch(stored, row) {
    return allOf(
        columns.key.map(function (c) {
            return stored + "." + c + " = " + row + "." + c.value;
        })
    );
}

/* The count is of the same snapshot as the rows. Where none has changed, it still makes a row, which has no number. */
function siftedRows(list) {
    var isStored = "t." + columns.key[0] + " is not null";
    var changed = ["r._davit_fault is not null", "not (" + isStored + ")", inferred && isTrue("t." + inferred)].concat(
        columns.compared.map(function (c) {
            return differs(c, "t." + c, "r." + c.value);
        })
    );

    list.push(asFlag(isStored) + " as _davit_is_stored", dialect.row_number("") + " as _davit_row");
    return [
        "select c._davit_read, r.* from (select count(*) as _davit_read from " + load.reach.from + " r) c left join (",
        "select " + list.join(", "),
        "from " + judgedInput() + " r",
        "left join " + target + " t on " + allOf([inputKeyMatch("t", "r"), isCurrent("t")]),
        "where " + changed.filter(Boolean).join(" or "),
        ") r on " + ALWAYS
    ].join("\n");
}

/** The query that fills the judged table. */
function judgedRows() {
    var list = typedValues("r").concat("r._davit_fault");

    load.row.forEach(function (c) {
        if (judgedName(c).charAt(0) === "_") list.push(dialect.into_work("r." + c, c.type) + " as " + judgedName(c));
    });
    load.lookups.forEach(function (lookup) {
        list.push("r._davit_found_" + lookup.number);
    });
    warnings.forEach(function (warning, i) {
        list.push(site.flag(warning.when) + " as _davit_warning_" + i);
    });
    if (path.sifts) return siftedRows(list);
    return "select" + hint("select") + " " + list.join(", ") + ", r._davit_row\nfrom " + judgedInput() + " r";
}

/** The lists of columns, as the judged table calls them, in which two rows may not agree. */
function rivalries() {
    var key = columns.key.length && !inputKeyIsUnique() ? [columns.key] : [];
    var unique = path.unique.map(function (check) {
        return check.columns.map(function (name) {
            return columnNamed(path.staged_columns, name);
        });
    });

    return key.concat(unique).map(function (list, i) {
        var own = list.map(function (c) {
            need(hasPlainEquality(c.type), "the database may compare " + c + " in another way");
            return {
                name: c.name,
                sql: c.source ? c.sql : judgedName(rowColumn(c.name)),
                type: c.type,
                toString: sqlName
            };
        });
        if (list === columns.key && history && history.dated)
            own.push({ sql: "_davit_at", type: history.from.type, toString: sqlName });
        return work("shared_" + i, null, own);
    });
}

/** The rows of the judged table, j, that each of the joins and conditions in @picks leaves, as the engine needs them. */
function fetchedRows(picks) {
    var list = load.row
        .map(function (c) {
            return { name: c.name, type: c.type, sql: judgedName(c) };
        })
        .concat(
            ownColumn("_davit_row", load.bigint_type),
            load.lookups.map(function (lookup) {
                return ownColumn("_davit_found_" + lookup.number, load.boolean_type);
            })
        );
    var values = each(list, function (c) {
        var typed = (c.name.indexOf("_davit_") === 0 ? dialect.widened : dialect.out_of_work)("j." + c.sql, c.type);
        return typed + " as " + quoteName(c.name);
    });
    var queries = picks.map(function (pick) {
        return "select " + values + " from " + judgedTable() + " j " + pick;
    });

    return { sql: "(" + queries.join("\nunion all ") + ") s", columns: list, toString: sqlName };
}

/* Each reason has a query of its own, since a database skips an inner join with no rows, and a cluster also the files
 * that have no fault. A row is taken for its first reason. */
function suspects() {
    var picks = faults.length ? ["where j._davit_fault is not null"] : [];
    var untaken = faults.length ? ["j._davit_fault is null"] : [];
    var earlier = "";

    rivalries().forEach(function (table, i) {
        var join = "join " + table + " s" + i + " on " + sameColumns(table.key, "s" + i, "j");

        picks.push(join + earlier + " where " + allOf(untaken));
        earlier += " left " + join;
        untaken.push("s" + i + "._davit_rows is null");
    });
    if (picks.length && dialect.rereads_work_tables) return fetchedRows(picks);
    return fetchedRows([earlier + " where not (" + allOf(untaken) + ")"]);
}

/** The statement that reads the input and fills the target. */
function insertInPlace() {
    var versions = history && currentVersion(history.start);
    var check = unenforcedFaults().length ? " where " + dialect.insist("r._davit_fault is null") : "";
    var rows = "\nfrom (select " + typedValues("r").join(", ") + " from " + judgedInput() + " r" + check + ") f";

    if (!path.makes_table) return insertRows("f", { more: versions }) + rows;

    var pairs = insertedPairs("f", { more: versions, highest: surrogate && reservedNumber() });
    var list = each(target.columns, function (c) {
        var pair = pairs.filter(function (candidate) {
            return candidate[0].name === c.name;
        })[0];
        return dialect.widened(pair ? pair[1] : "null", c.type) + " as " + c;
    });
    return dialect.table_from_query("select " + list + rows);
}

/** Selects a row if two rows of a lookup's table could match the same row of the input. */
function overlappingRows(lookup) {
    var key = names(matchedColumns(lookup));
    var low = lookup.as_of ? lookup.history.from : lookup.low;
    var rows = lookup.reach.from + " d" + (lookup.history && !lookup.as_of ? " where " + site.current(lookup) : "");

    if (!low) return "select 1 from " + rows + " group by " + key + " having count(*) > 1";

    var high = lookup.as_of ? lookupVersionEnd(lookup) : lookup.high;
    var over = " over (" + (key && "partition by " + key + " ") + "order by " + low + ")";
    return [
        "select 1 from (",
        "  select " +
            low +
            " as _davit_low, " +
            high +
            " as _davit_high, lead(" +
            low +
            ")" +
            over +
            " as _davit_next,",
        "    count(*) over (" + (key && "partition by " + key) + ") as _davit_rows from " + rows,
        ") d where _davit_rows > 1 and (_davit_low is null",
        "  or (_davit_next is not null and (_davit_high is null or _davit_next " +
            (lookup.as_of ? "<" : "<=") +
            " _davit_high)))"
    ].join("\n");
}

function verdictsTable() {
    var number = [ownColumn("_davit_row", load.bigint_type)];
    return work("verdicts", number, number);
}
