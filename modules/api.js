/* What a module's templates can use. docs/modules.md describes it for users. */

var load, dialect, option, target, flow, gone, columns, surrogate, latest, history, inferred, path, direct;
var workTables;
var dialects = {};
var types = {};

function typeOf(id) {
    return types[id] || (types[id] = JSON.parse(davitType(id)));
}

function sqlName() {
    return this.sql;
}

/* A column prints as its quoted name. */
function asColumn(column) {
    if (!column) return null;
    column.sql = quoteName(column.name);
    column.type = typeOf(column.type);
    column.toString = sqlName;
    return column;
}

/** Joins what @print makes of each item, with commas unless told otherwise. */
function each(list, print, separator) {
    return list.map(print).join(separator === undefined ? ", " : separator);
}

function names(list, alias) {
    var prefix = alias ? alias + "." : "";
    return each(list, function (column) {
        return prefix + column.sql;
    });
}

function sameColumns(list, one, other) {
    return each(
        list,
        function (c) {
            return one + "." + c.sql + " = " + other + "." + c.sql;
        },
        " and "
    );
}

function sameKey(one, other) {
    return sameColumns(columns.key, one, other);
}

/* Some types have no equality, or one that calls different values equal. */
function comparable(column, value) {
    var type = column.type;
    var byText = column.loose || (dialect.compared_as_text.indexOf(type.kind) >= 0 && type.native !== "jsonb");
    return byText ? dialect.as_text(value) : value;
}

function differs(column, one, other) {
    return comparable(column, one) + " is distinct from " + comparable(column, other);
}

/** Whether any of the columns differs between two rows; NULL equals NULL. */
function differ(list, one, other) {
    if (!list.length) return "false";
    return (
        "(" +
        each(
            list,
            function (c) {
                return differs(c, one + "." + c.sql, other + "." + c.sql);
            },
            " or "
        ) +
        ")"
    );
}

function assign(list, alias) {
    return each(list, function (c) {
        return c.sql + " = " + alias + "." + c.sql;
    });
}

/** What a type 3 column's partner holds after a row has been applied to the stored one. */
function previousValue(column, row, stored) {
    return (
        "case when " +
        differs(column, stored + "." + column, row + "." + column) +
        " then " +
        stored +
        "." +
        column +
        " else " +
        stored +
        "." +
        column.previous +
        " end"
    );
}

/** The assignments that apply a row to the stored one. A placeholder also gets the columns that are set only once. */
function updates(row, stored, previousOf) {
    var once = !inferred
        ? []
        : columns.inserted.filter(function (c) {
              return !c.key && !c.updated;
          });

    return [
        assign(columns.updated, row),
        each(columns.previous, function (c) {
            return c.previous + " = " + previousOf(c);
        }),
        each(once, function (c) {
            return (
                c +
                " = case when " +
                stored +
                "." +
                inferred +
                " then " +
                row +
                "." +
                c +
                " else " +
                stored +
                "." +
                c +
                " end"
            );
        }),
        inferred && inferred + " = false"
    ]
        .filter(Boolean)
        .join(", ");
}

/** Whether a row is older than the stored one by `latest_by`, where NULL is older than any value. */
function isOlder(row, stored) {
    var mine = row + "." + latest;
    var theirs = stored + "." + latest;
    return "(" + mine + " < " + theirs + " or (" + mine + " is null and " + theirs + " is not null))";
}

/** The rows of the flow whose key the change filter has not already found in the target. */
function mayBeNew(alias) {
    return path.marks_stored ? "not " + alias + "._davit_is_stored" : "true";
}

function hint(statement) {
    var text = option[statement + "_hint"];
    return text ? " " + text : "";
}

function dialectNamed(name) {
    return dialects[name] || (dialects[name] = makeDialect(JSON.parse(davitDialect(name))));
}

/** A type's spelling in the target's dialect, or in @other. */
function typeSql(type, other) {
    var spoken = other || dialect;
    if (type.dialect === spoken.name) return type.native;

    var spelling = (type.sized && spoken.types[type.kind + "(p)"]) || spoken.types[type.kind];
    return spelling ? spelling.replace("{p}", type.precision).replace("{s}", type.scale) : type.engine;
}

function literal(text, type) {
    return "cast(" + quoteText(text) + " as " + typeSql(type) + ")";
}

function definitions(list) {
    return each(list, function (c) {
        return c.sql + " " + typeSql(c.type) + (c.not_null ? " not null" : "");
    });
}

/** A work table in the target's database, which is gone after the load. It prints as its name. */
function work(name, list) {
    var kept = target.work_schema + "." + quoteName("davit_" + target.name.slice(0, 36) + "_" + name);
    var table =
        workTables[name] ||
        (workTables[name] = {
            sql: option.keep_work_tables ? kept : dialect.work_name("davit_" + name),
            toString: sqlName
        });

    if (list) table.columns = list;
    return table;
}

function workTable(table) {
    var plain = table.columns.map(function (c) {
        return { sql: c.sql, type: c.type };
    });
    table.made = true;
    return dialect[option.keep_work_tables ? "kept_table" : "work_table"](table, definitions(plain));
}

/** The start of a statement that makes a work table from the query that follows. */
function workQuery(table) {
    table.made = true;
    return dialect[option.keep_work_tables ? "kept_query" : "work_query"](table);
}

/** Whether a stored row is its key's current one; without history, every row is. */
function isCurrent(alias) {
    if (!history) return "true";
    return alias + "." + history.current + (history.current.type.kind === "boolean" ? "" : " = " + history.yes);
}

function versionEnd(alias) {
    return "case when not (" + isCurrent(alias) + ") then " + alias + "." + history.to + " end";
}

function isUnknownMember(alias) {
    var marks = load.unknown.filter(function (pair) {
        return surrogate ? pair.name === surrogate.name : pair.key;
    });
    return each(
        marks,
        function (pair) {
            return alias + "." + pair.sql + " is not distinct from " + literal(pair.value, pair.type);
        },
        " and "
    );
}

/** The stored rows that the input answers for: current, in scope, and neither placeholders nor the unknown member. */
function ownRows(alias) {
    return (
        [
            history && isCurrent(alias),
            load.scope && "(" + load.scope + "\n)",
            inferred && alias + "." + inferred + " is not true",
            load.unknown.length && "not (" + isUnknownMember(alias) + ")"
        ]
            .filter(Boolean)
            .join(" and ") || "true"
    );
}

/** The stored rows that a `replace` does away with. A placeholder goes only when its real row has come. */
function replacedRows(alias) {
    var periods = each(
        columns.replace_by,
        function (c) {
            return dialect.same_or_null("p." + c.sql, alias + "." + c.sql);
        },
        " and "
    );
    var own = ownRows(alias);

    if (inferred && columns.key.length)
        own = "(" + own + " or exists (select 1 from " + flow + " r where " + sameKey("r", alias) + "))";
    return own + (periods ? " and exists (select 1 from " + work("periods") + " p where " + periods + ")" : "");
}

/**
 * The start of a statement that inserts rows, up to its FROM.
 * @param {string} alias Of the rows.
 * @param {{order: ?string, highest: ?string, kept: ?string, more: ?Array}} how What to number them by, the number to
 *     count on from, a number that a row already has, and further [column, value] pairs.
 */
function insertRows(alias, how) {
    var pairs = columns.inserted
        .map(function (c) {
            return [c, alias + "." + c.sql];
        })
        .concat((how && how.more) || []);

    if (inferred) pairs.push([inferred, "false"]);
    if (surrogate) pairs.unshift([surrogate, nextSurrogate(alias, how || {})]);

    var overriding = pairs.some(function (pair) {
        return pair[0].always_numbered;
    });
    return (
        "insert" +
        hint("insert") +
        " into " +
        target +
        " (" +
        each(pairs, function (pair) {
            return pair[0];
        }) +
        ")" +
        (overriding ? " overriding system value" : "") +
        "\nselect" +
        hint("select") +
        " " +
        each(pairs, function (pair) {
            return pair[1];
        })
    );
}

/** Inserts the versions of one kind from scd2's table of changes. */
function insertVersions(kind) {
    var more = columns.previous
        .map(function (c) {
            return [c.previous, "c." + c.previous];
        })
        .concat([
            [history.from, "c._davit_from"],
            [history.to, "coalesce(c._davit_to, " + history.open_end + ")"],
            [history.current, "case when c._davit_to is null then " + history.yes + " else " + history.no + " end"]
        ]);

    return (
        insertRows("c", { order: names(columns.key, "c") + ", c._davit_from", more: more }) +
        "\nfrom " +
        work("changes") +
        " c where c._davit_kind = " +
        quoteText(kind)
    );
}

function highestNumber(column, table) {
    return "(select greatest(coalesce(max(" + column + "), 0), 0) from " + table + ")";
}

function nextSurrogate(alias, how) {
    var order = how.order || names(columns.key, alias);
    var window = (how.kept ? "partition by " + how.kept + " is null " : "") + (order ? "order by " + order : "");
    var next = surrogate.drawn_from
        ? dialect.next_value(surrogate.drawn_from)
        : (how.highest || highestNumber(surrogate, target)) + " + row_number() over (" + window + ")";

    return how.kept ? "coalesce(" + how.kept + ", " + next + ")" : next;
}

function columnsByRole(all) {
    function having(role) {
        return all.filter(function (column) {
            return column[role];
        });
    }
    var roles = { all: all };

    ["inserted", "updated", "compared", "tracked", "amended", "overwritten", "previous", "replace_by"].forEach(
        function (role) {
            roles[role] = having(role);
        }
    );
    roles.key = having("key").sort(function (one, other) {
        return one.key - other.key;
    });
    roles.flagged = function (flag) {
        return all.filter(function (column) {
            return column.flags && column.flags.indexOf(flag) >= 0;
        });
    };
    return roles;
}

function startHistory() {
    history = load.history;
    if (!history) return;
    ["from", "to", "current"].forEach(function (role) {
        asColumn(history[role]);
    });
    /* Times are in UTC, whatever the session's zone. */
    history.time = function (text) {
        return literal(text && history.from.type.kind === "timestamptz" ? text + "+00" : text, history.from.type);
    };
    load.history_start = history.start;
    history.start = history.time(history.start);
    history.open_end = history.time(history.end);
    history.dated = Boolean(latest) && /^(date|timestamp)/.test(latest.type.kind);
    history.row_dates = history.dated || Boolean(load.effective);
    history.load_date = load.effective ? "(select last_date from " + work("dates") + ")" : history.time(load.at);
    history.date = function (alias) {
        return history.row_dates ? alias + "._davit_at" : history.load_date;
    };
}

/** Sets the globals from the facts of one load. Returns: the path that its rows take. */
function startLoad(facts) {
    load = facts;
    dialect = dialectNamed(load.dialect);
    option = load.options;
    workTables = {};
    target = load.target;
    target.toString = sqlName;
    [target.columns, target.added, target.widened, load.row, load.unknown, load.columns].forEach(function (list) {
        list.forEach(asColumn);
    });
    load.columns.forEach(function (column) {
        column.previous = asColumn(column.previous);
    });
    columns = columnsByRole(load.columns);
    surrogate = asColumn(load.surrogate);
    inferred = asColumn(load.inferred);
    latest = asColumn(load.latest);
    startHistory();
    findFaults();
    path = choosePath();
    direct = path.direct;
    if (history) history.by_marks = path.marks_changed && !history.row_dates && !columns.amended.length && !inferred;
    flow = work("flow", path.flow_columns);
    gone = work("gone", columns.key);
    return path;
}

/* A step that selects rejects keeps them in a work table, and takes their rows out of the flow. */
function refuseRows(sql) {
    var refused = work("refusals");
    return (
        "insert into " +
        refused +
        "\n" +
        sql +
        ";\ndelete from " +
        flow +
        " where _davit_row in (select _davit_row from " +
        refused +
        ")"
    );
}

/* In a module that counts nothing itself, the rows that go into the target are the inserted ones. */
function impliedCounter(step, sql) {
    var into = step.of_module && !load.module.counts && /^insert\b[^(]*?\binto\s+/i.exec(sql);
    return into && sql.slice(into[0].length).indexOf(target.sql) === 0 ? "inserted" : undefined;
}

function renderStep(step, item) {
    var sql = (render(step.sql, item) || "").trim();
    var into = step.into && evaluate(step.into, item);

    if (sql.slice(-1) === ";") sql = sql.slice(0, -1);
    if (!sql && !step.action) return null;
    return {
        name: render(step.name, item),
        action: step.action || (into ? "write" : "execute"),
        in_engine: step.on === "engine",
        sql: step.rejects ? refuseRows(sql) : sql,
        counter: step.rejects ? "refused" : step.counter || impliedCounter(step, sql),
        fail: render(step.fail, item),
        if_any: step.if_any,
        ignore_errors: step.ignore_errors,
        always: step.always,
        into: into && String(into),
        fresh: Boolean(into && into.fresh),
        columns:
            into &&
            into.columns &&
            into.columns.map(function (column) {
                return [column.name, column.type.id];
            })
    };
}

function expandStep(step, steps) {
    if (step.when && !evaluate(step.when)) return;

    (step.for_each ? evaluate(step.for_each) : [null]).forEach(function (item) {
        var rendered = renderStep(step, item);
        if (rendered) steps.push(rendered);
    });
}
