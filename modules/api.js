/* What a module's templates can use. docs/modules.md describes it for users. */

var load, dialect, option, target, flow, gone, columns, surrogate, latest, history, inferred, path, direct;
var workTables, rowByName, columnsByName;
var ALWAYS = "1 = 1";
var NEVER = "1 = 0";
var dialects = {};
var types = {};

function typeOf(id) {
    return types[id] || (types[id] = davitType(id));
}

function sqlName() {
    return this.sql;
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

function flag(value) {
    return String(dialect.booleans ? value : Number(value));
}

/** A boolean value that is never NULL, as a condition. */
function isSet(value) {
    return dialect.booleans ? String(value) : value + " = 1";
}

function isTrue(value) {
    return isSet("coalesce(" + value + ", " + flag(false) + ")");
}

/** A condition that is never unknown, as a value. */
function asFlag(condition) {
    return dialect.booleans ? "(" + condition + ")" : "case when " + condition + " then 1 else 0 end";
}

/** Joins the conditions that are not empty. */
function allOf(conditions) {
    return conditions.filter(Boolean).join(" and ") || ALWAYS;
}

/* Some types have no equality, or one that calls different values equal. */
function comparable(column, value) {
    var type = column.type;
    var byText = column.loose || (dialect.compared_as_text.indexOf(type.kind) >= 0 && type.native !== "jsonb");
    return byText ? dialect.as_text(value) : value;
}

function differs(column, one, other) {
    return dialect.differ(comparable(column, one), comparable(column, other), column.type);
}

/** Whether any of the columns differs between two rows; NULL equals NULL. */
function differ(list, one, other) {
    if (!list.length) return NEVER;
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

function valuesFrom(list, alias) {
    return list.map(function (c) {
        return [c, alias + "." + c.sql];
    });
}

/** A SET list from [column, value] pairs. */
function assignments(pairs, alias) {
    return each(pairs, function (pair) {
        return (alias ? alias + "." : "") + pair[0] + " = " + pair[1];
    });
}

function assign(list, alias) {
    return assignments(valuesFrom(list, alias));
}

/* An OR in the condition that a project's module gives must not get the better of the AND that pairs the rows. */
function bracketed(condition) {
    return condition && load.module.own ? "(" + condition + "\n)" : condition;
}

/** Sets [column, value] @pairs in the stored rows, t, that have the key of a row in @rows and meet @condition. */
function updateRows(pairs, rows, alias, condition) {
    if (!pairs.length) return "";
    return dialect.update_from(target, pairs, rows + " " + alias, sameKey("t", alias), bracketed(condition) || ALWAYS);
}

/** Deletes the rows of @table, t, that have the key of a row in @rows and meet @condition. */
function deleteRows(table, rows, alias, condition) {
    return dialect.delete_using(table, rows + " " + alias, allOf([sameKey("t", alias), bracketed(condition)]));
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

/** The pairs that apply a row to the stored one. A placeholder also gets the columns that are set only once. */
function updates(row, stored, previousOf) {
    var once = columns.inserted.filter(function (c) {
        return inferred && !c.key && !c.updated;
    });
    var moved = columns.previous.map(function (c) {
        return [c.previous, previousOf(c)];
    });
    var filled = once.map(function (c) {
        var mark = isTrue(stored + "." + inferred);
        return [c, "case when " + mark + " then " + row + "." + c + " else " + stored + "." + c + " end"];
    });

    return moved.concat(valuesFrom(columns.updated, row), filled, inferred ? [[inferred, flag(false)]] : []);
}

function newValues(row) {
    return updates(row, "t", function (c) {
        return previousValue(c, row, "t");
    });
}

/** Whether a row is older than the stored one by `latest_by`, where NULL is older than any value. */
function isOlder(row, stored) {
    var mine = row + "." + latest;
    var theirs = stored + "." + latest;
    var less = dialect.in_order(mine, latest.type) + " < " + theirs;
    return "(" + less + " or (" + mine + " is null and " + theirs + " is not null))";
}

/** The rows of the flow whose key the change filter has not already found in the target. */
function mayBeNew(alias) {
    return path.marks_stored ? "not " + isSet(alias + "._davit_is_stored") : ALWAYS;
}

function hint(statement) {
    var text = option[statement + "_hint"];
    return text ? " " + text : "";
}

function dialectNamed(name) {
    return dialects[name] || (dialects[name] = makeDialect(davitDialect(name)));
}

/** Calls @print as if the target's dialect were @other. */
function inDialect(other, print, value, type) {
    var own = dialect;

    dialect = other;
    try {
        return print(value, type);
    } finally {
        dialect = own;
    }
}

/** A type's spelling in the target's dialect, or in @other. */
function typeSql(type, other) {
    var spoken = other || dialect;
    var known = type.spellings || (type.spellings = {});

    return known[spoken.name] || (known[spoken.name] = spellType(type, spoken));
}

function spellType(type, spoken) {
    if (type.dialect === spoken.name) return type.native;

    var above = Object.keys(spoken.types).filter(function (key) {
        return key.indexOf(type.kind + "(p>") === 0 && type.precision > parseInt(key.split(">")[1], 10);
    });
    var spelling =
        spoken.types[above.pop()] || (type.sized && spoken.types[type.kind + "(p)"]) || spoken.types[type.kind];
    if (spelling) return spelling.replace("{p}", type.precision).replace("{s}", type.scale);
    return spoken.nested_type && (type.element || type.fields) ? spoken.nested_type(type) : type.engine;
}

function literal(text, type) {
    return dialect.literal(text, type);
}

function definitions(list) {
    return each(list, function (c) {
        return c.sql + " " + (c.spelling || dialect.column_type(c)) + (c.not_null ? " not null" : "");
    });
}

function workName(name) {
    if (!option.keep_work_tables) return dialect.work_name("davit_" + name);
    return target.work_schema + "." + quoteName("davit_" + target.name.slice(0, 36) + "_" + name);
}

/** A work table in the target's database, which is gone after the load. It prints as its name. */
function work(name, list, key) {
    var table = workTables[name] || (workTables[name] = { sql: workName(name), key: [], toString: sqlName });

    if (list) table.columns = list;
    if (key) table.key = key;
    return table;
}

function makeWork(table, kind) {
    if (option.keep_work_tables && dialect.ddl_commits)
        throw new Error("this database cannot make a table within a transaction; turn keep_work_tables off");
    table.made = true;
    return dialect[(option.keep_work_tables ? "kept_" : "work_") + kind];
}

function workTable(table) {
    var plain = table.columns.concat(table.more || []).map(function (c) {
        return { sql: c.sql, type: c.type };
    });
    return makeWork(table, "table")(table, definitions(plain));
}

/** The start of a statement that makes a work table from the query that follows. */
function workQuery(table) {
    return makeWork(table, "query")(table);
}

/** Ends that query, and readies the table for joins by @list. */
function endWorkQuery(table, list) {
    var analyze = list && dialect.analyze(table, list);
    return dialect.work_query_end(table) + (analyze ? ";\n" + analyze : "");
}

/** Whether a stored row is its key's current one; without history, every row is. */
function isCurrent(alias) {
    if (!history) return ALWAYS;

    var value = alias + "." + history.current;
    return history.current.type.kind === "boolean" ? isSet(value) : value + " = " + history.yes;
}

/* A table may flag its closed versions with NULL, so that a unique index allows one current version a key. */
function notCurrent(condition, column, alias) {
    var denied = "not (" + condition + ")";
    return column.not_null ? denied : "(" + denied + " or " + names([column], alias) + " is null)";
}

function isClosed(alias) {
    return notCurrent(isCurrent(alias), history.current, alias);
}

function versionEnd(alias) {
    return "case when " + isClosed(alias) + " then " + alias + "." + history.to + " end";
}

/** Whether a row has the `value` of each column in @list. */
function hasValues(alias, list) {
    return allOf(
        list.map(function (c) {
            return "not (" + dialect.differ(alias + "." + c.sql, literal(c.value, c.type)) + ")";
        })
    );
}

function isUnknownMember(alias) {
    var marks = load.unknown.filter(function (c) {
        return surrogate ? c.name === surrogate.name : c.key;
    });
    return marks.length ? hasValues(alias, marks) : "";
}

/** The stored rows that the input answers for: current, in scope, and neither placeholders nor the unknown member. */
function ownRows(alias) {
    return allOf([
        history && isCurrent(alias),
        load.scope && "(" + load.scope + "\n)",
        inferred && "not " + isTrue(alias + "." + inferred),
        load.unknown.length && "not (" + isUnknownMember(alias) + ")"
    ]);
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
    return insertPairs(target, insertedPairs(alias, how), hint("insert"), hint("select"));
}

function insertedPairs(alias, how) {
    var pairs = valuesFrom(columns.inserted, alias).concat((how && how.more) || []);

    if (inferred) pairs.push([inferred, flag(false)]);
    if (surrogate) pairs.unshift([surrogate, nextSurrogate(alias, how || {})]);
    return pairs;
}

function pairSide(pairs, index) {
    return each(pairs, function (pair) {
        return pair[index];
    });
}

/** The start of an INSERT into any table, from [column, value] pairs. */
function insertPairs(table, pairs, insertHint, selectHint) {
    return dialect.insert_into(table, pairs, insertHint || "", selectHint || "");
}

/** The pairs that make a new row its key's current version, from @start on. */
function currentVersion(start) {
    return [
        [history.from, start],
        [history.to, history.open_end],
        [history.current, history.yes]
    ];
}

function closeVersions(end, rows, alias, condition) {
    var pairs = [
        [history.to, end],
        [history.current, history.no]
    ];
    return updateRows(pairs, rows, alias, allOf([isCurrent("t"), condition]));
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

/** What the surrogate's numbers start after: the unknown member's, if that is above 0. */
function reservedNumber() {
    var number = load.unknown.filter(isNamedAs, surrogate)[0];
    return number && /^\+?\d+$/.test(number.value) ? number.value : "0";
}

function isNamedAs(column) {
    return column.sql === this.sql;
}

function highestNumber(column, table) {
    var floor = column === surrogate ? reservedNumber() : "0";
    var highest = "max(" + column + ")";

    return (
        "(select case when " +
        highest +
        " > " +
        floor +
        " then " +
        highest +
        " else " +
        floor +
        " end from " +
        table +
        ")"
    );
}

function nextSurrogate(alias, how) {
    var order = how.order || names(columns.key, alias);
    var window =
        (how.kept ? "partition by " + asFlag(how.kept + " is null") + " " : "") + (order ? "order by " + order : "");
    var next = surrogate.drawn_from
        ? dialect.next_value(surrogate.drawn_from)
        : dialect.next_number(how.highest || highestNumber(surrogate, target), window);

    return how.kept ? "coalesce(" + how.kept + ", " + next + ")" : next;
}
