/* Rows are looked up, converted and judged by the same queries in the engine and, on the database route, in the target's
 * database. A site is what differs between the two. The database's throws an Obstacle at whatever might come out
 * otherwise there, and the load then streams. */

var site;

function Obstacle(reason) {
    this.reason = reason;
}

function need(condition, reason) {
    if (!condition) throw new Obstacle(reason);
}

var ENGINE = {
    link: function (ctes, name, query) {
        ctes.push(cte(name, query));
        return name;
    },
    convert: function (value, from, to) {
        return davitConvert(value, from.id, to.id);
    },
    isSure: function (from, to) {
        return davitIsSure(from.id, to.id);
    },
    literal: function (text, type) {
        return davitConvert(quoteText(text), load.text_type, type.id);
    },
    expression: function (sql) {
        return rowExpression(sql);
    },
    instant: function (sql, type) {
        return "cast(" + davitExact("(" + sql + "\n)", load.instant_type) + " as " + type.engine + ")";
    },
    matchable: function (value, pair) {
        return byValue(value, pair.column.type);
    },
    current: function (lookup) {
        return lookup.current;
    },
    beforeEnd: function (at, lookup, expose) {
        var end = bound(lookup.history.to, "");
        return at + " < " + expose("case when " + lookup.current + " then 'infinity' else " + end + " end");
    },
    within: function (value, lookup, expose) {
        return allOf([
            expose(bound(lookup.low, "-")) + " <= " + withinReach(value, lookup.low, "-"),
            withinReach(value, lookup.high, "") + " <= " + expose(bound(lookup.high, ""))
        ]);
    },
    flag: function (condition) {
        return "coalesce(" + condition + ", false)";
    },
    isSet: String,
    plain: String
};

function isExactNumber(type) {
    return /^(smallint|int|bigint|decimal|long_decimal)$/.test(type.kind);
}

function isDated(type) {
    return /^(date|timestamp|timestamptz)$/.test(type.kind);
}

/* Whether every database sorts its values as the engine does. */
function sortsAlike(type) {
    return isExactNumber(type) || isDated(type);
}

function hasPlainEquality(type) {
    return dialect.compared_as_text.indexOf(type.kind) < 0 && !/^(list|struct)$/.test(type.kind);
}

function isWidening(from, to) {
    var related =
        from.kind === to.kind ||
        (isExactNumber(from) && isExactNumber(to)) ||
        (to.kind === "text" && dialect.cast_as_text.indexOf(from.kind) >= 0);
    return from.id === to.id || (related && hasPlainEquality(to) && davitIsSure(from.id, to.id));
}

/* Returns: a condition that @value is exactly one of the type @to, or null. */
function fitsType(value, from, to) {
    var whole = {
        smallint: ["-32768", "32767"],
        int: ["-2147483648", "2147483647"],
        bigint: ["-9223372036854775808", "9223372036854775807"]
    }[to.kind];

    if (from.kind === "text" && to.kind === "text" && !to.native) return dialect.fits_length(value, to.precision);
    if (!isExactNumber(from) || !isExactNumber(to) || !(whole || to.precision)) return null;

    var range = whole || ["-" + greatestDecimal(to), greatestDecimal(to)];
    return dialect.fits_number(value, from, to, range[0], range[1]);
}

/* A name in a mapping's expression, as the column that both sites read the same way. */
function portableColumn(word) {
    var name = word.charAt(0) === '"' ? word : quoteName(word);
    var column = load.row.filter(function (c) {
        return c.sql.toLowerCase() === name.toLowerCase();
    })[0];
    var type = column && column.type;

    need(column, word + " may mean something else in the database");
    need(
        (sortsAlike(type) && !(type.kind === "timestamptz" && load.reach.zoned)) ||
            type.kind === "double" ||
            (type.kind === "boolean" && dialect.booleans) ||
            (type.kind === "text" && !isLoose(column)),
        "the database may compare " + column + " in another way"
    );
    return column;
}

/* Only a small part of SQL means the same everywhere. Texts sort by a collation, and dates count in other units. */
function portableExpression(sql) {
    var tokens = sql.match(
        /(?:'[^']*')+|(?:"[^"]*")+|--.*|\/\*|\d+(?:\.\d+)?(?![\w.])|[\w.\u0080-\uffff]+|[<>!]=|<>|\S/g
    );
    var clause = {};

    function translated(token) {
        var word = token.toLowerCase();

        if (word === "and" || word === "or") clause = {};
        clause.sorts = clause.sorts || /^(<|>|<=|>=|between)$/.test(word);
        clause.counts = clause.counts || /^[-+*]$/.test(word);
        if (word.indexOf("--") === 0) return "";
        if (word === "''") needEmptyText();
        if (dialect.typed_constants && clause.dated && /^'\d{4}-\d\d-\d\d'$/.test(word)) return "date " + token;
        if (/^([-+*=<>(),]|[<>!]=|<>|\d+(\.\d+)?|'[^\\]*')$/.test(word) || dialect.plain_words.indexOf(word) >= 0)
            return token;

        var column = portableColumn(token);
        clause.text = clause.text || column.type.kind === "text";
        clause.dated = clause.dated || isDated(column.type);
        return dialect.comparable(column.sql, column.type);
    }
    function checked(token) {
        var text = translated(token);
        need(!(clause.sorts && clause.text), "the database may sort the texts of " + sql + " in another way");
        need(!(clause.counts && clause.dated), "the database may count the days of " + sql + " in another way");
        return text;
    }
    return "(" + each(tokens, checked, " ").replace(/'[^']*'|"[^"]*"|(\w) \(/g, closeUpCall) + ")";
}

function needEmptyText() {
    need(dialect.holds_empty_text, "the database would take an empty text for NULL");
}

/* Some databases take no space between a function's name and its bracket. */
function closeUpCall(text) {
    return /^['"]/.test(text) ? text : text.replace(" ", "");
}

var DATABASE = {
    link: function (ctes, name, query) {
        return "(" + query + ")";
    },
    convert: function (value, from, to) {
        if (from.id === to.id) return value;
        if (isWidening(from, to)) return dialect.widened(value, to, from);

        var fits = fitsType(value, from, to);
        need(
            fits,
            "the database cannot be relied on to turn " + value + " from " + from.name + " exactly into " + to.name
        );
        return "case when " + fits + " then " + dialect.widened(value, to) + " end";
    },
    isSure: isWidening,
    literal: function (text, type) {
        if (text === "") needEmptyText();
        need(!isDated(type) || /^\d{4}-\d\d-\d\d$/.test(text), "the database may read " + text + " in another way");
        return literal(text, type);
    },
    expression: portableExpression,
    instant: function (sql, type) {
        var column = portableColumn(sql.trim());
        var crossesZones = (column.type.kind === "timestamptz") !== (type.kind === "timestamptz");

        need(
            isDated(column.type) && !(crossesZones && load.reach.zoned),
            "the database may date " + sql + " in another way"
        );
        return dialect.widened(column.sql, type);
    },
    matchable: function (value, pair) {
        need(hasPlainEquality(pair.column.type), "the database may compare " + pair.column + " in another way");
        return pair.column.loose || isLoose(rowColumn(pair.row)) ? dialect.as_text(value) : value;
    },
    current: function (lookup) {
        var flag = lookup.history.current;
        return flag.type.kind === "boolean" ? isSet(flag) : lookup.current;
    },
    beforeEnd: function (at, lookup, expose) {
        var end = expose(lookupVersionEnd(lookup));
        return "(" + end + " is null or " + at + " < " + end + ")";
    },
    within: function (value, lookup, expose) {
        var low = expose(lookup.low.sql);
        var high = expose(lookup.high.sql);

        need(
            sortsAlike(lookup.low.type) && sortsAlike(lookup.high.type),
            "the database may sort " + lookup.low + " in another way"
        );
        return allOf([
            value + " is not null",
            "(" + low + " is null or " + low + " <= " + value + ")",
            "(" + high + " is null or " + value + " <= " + high + ")"
        ]);
    },
    flag: function (condition) {
        return "case when " + condition + " then " + flag(true) + " else " + flag(false) + " end";
    },
    isSet: function (value) {
        return isSet(value);
    },
    plain: function (value, type) {
        return /^(text|char)$/.test(type.kind) && !type.native ? dialect.plain_text(value, type) : value;
    }
};

function useSite(next) {
    if (site === next) return;
    site = next;
    findFaults();
}
