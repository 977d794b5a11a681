/* Lookups and `references` checks, as joins. */

function startLookups() {
    load.lookups.forEach(function (lookup) {
        lookup.match.concat(lookup.take).forEach(function (pair) {
            asColumn(pair.column);
        });
        [lookup.low, lookup.high, lookup.surrogate].forEach(asColumn);
        if (!lookup.history) return;
        [lookup.history.from, lookup.history.to, lookup.history.current].forEach(asColumn);
        spellFlags(lookup.history);
    });
}

/* A row's value as the type of the column that it is looked up in; one that is not exactly such a value matches nothing. */
function matchValue(pair) {
    return site.convert(quoteName(pair.row), rowColumn(pair.row).type, pair.column.type);
}

function matchValues(lookup) {
    return each(lookup.match, function (pair) {
        return matchValue(pair) + " as " + pair.column;
    });
}

function allSet(lookup) {
    return each(
        lookup.match,
        function (pair) {
            return matchValue(pair) + " is not null";
        },
        " and "
    );
}

function greatestDecimal(type) {
    var whole = new Array(type.precision - type.scale + 1).join("9") || "0";
    return type.scale ? whole + "." + new Array(type.scale + 1).join("9") : whole;
}

/* Returns: a decimal type that reaches beyond all values of @type, if there is one. */
function widerDecimal(type) {
    var digits = { smallint: 5, int: 10, bigint: 19, decimal: type.precision + 1 }[type.kind];
    return digits <= 38 ? { precision: digits, scale: type.kind === "decimal" ? type.scale : 0 } : null;
}

var EXTREMES = {
    time: ["00:00:00", "24:00:00"],
    interval: ["-2147483647 months", "2147483647 months"],
    uuid: ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"]
};

/* An open bound stands for the least or greatest value, since a join on plain comparisons is far quicker. */
function extreme(type, sign) {
    var decimal = widerDecimal(type) || (type.kind === "decimal" && type);

    if (decimal)
        return "cast('" + sign + greatestDecimal(decimal) + "' as decimal(" + [decimal.precision, decimal.scale] + "))";
    if (/^(real|double)$/.test(type.kind) || isDated(type)) return engineLiteral(sign + "infinity", type);
    if (type.kind in EXTREMES) return engineLiteral(EXTREMES[type.kind][sign ? 0 : 1], type);
    return type.is_text && (sign ? "''" : "chr(1114111)");
}

function bound(column, sign) {
    var isLong = column.type.kind === "long_decimal";
    var value = isLong ? asNumber(column) : column.sql;
    var open = extreme(isLong ? typeOf(load.number_type) : column.type, sign);

    return open ? "coalesce(" + value + ", " + open + ")" : value;
}

/* The value may be of a wider type than the bound. One that is beyond all stored bounds counts as the open one. */
function withinReach(value, column, sign) {
    var wider = widerDecimal(column.type);
    if (!wider) return value;

    var beyond = sign + "cast(" + value + " as double) > 9.5e" + (wider.precision - wider.scale - 1);
    return "case when " + beyond + " then " + extreme(column.type, sign) + " else " + value + " end";
}

/* A long decimal is text in the engine, where 1.50 is not 1.5. */
function byValue(sql, type) {
    return type.kind === "long_decimal" ? "regexp_replace(" + sql + ", '[.]0*$|([.][0-9]*[1-9])0+$', '\\1')" : sql;
}

function lookupVersionEnd(lookup) {
    return (
        "case when " + notCurrent(site.current(lookup), lookup.history.current) + " then " + lookup.history.to + " end"
    );
}

function lookupJoin(lookup) {
    var n = lookup.number;
    var selected = [];
    var conditions = [];

    function expose(sql) {
        selected.push(sql + " as _davit_" + n + "_" + selected.length);
        return "_davit_" + n + "_" + (selected.length - 1);
    }
    lookup.match.forEach(function (pair) {
        conditions.push(expose(site.matchable(pair.column.sql, pair)) + " = " + site.matchable(matchValue(pair), pair));
    });
    /* An open bound can be NULL in a row that is found. */
    if (!lookup.match.length && site === DATABASE) expose("1");
    if (lookup.as_of) {
        var at = site.instant(lookup.as_of, lookup.history.from.type);
        conditions.push(expose(lookup.history.from.sql) + " <= " + at, site.beforeEnd(at, lookup, expose));
    }
    if (lookup.between) conditions.push(site.within(site.expression(lookup.between), lookup, expose));
    lookup.taken = lookup.take.map(function (pair) {
        return expose(site.plain(pair.column.sql, pair.column.type));
    });
    lookup.found = "_davit_" + n + "_0 is not null";

    var rows = site === DATABASE ? lookup.reach.from + " d" : lookup.from;
    var current = lookup.current && !lookup.as_of ? " where " + site.current(lookup) : "";
    var select = "select " + (lookup.check ? "distinct " : "") + selected.join(", ");
    return "(" + select + " from " + rows + current + ") d\n    on " + conditions.join(" and ");
}

function lookupLink(ctes, lookup, previous) {
    var join = lookupJoin(lookup);
    var taken = lookup.take.map(function (pair, i) {
        var fallback = pair.fallback !== undefined && site.literal(pair.fallback, pair.column.type);
        var value = fallback
            ? "case when " + lookup.found + " then " + lookup.taken[i] + " else " + fallback + " end"
            : lookup.taken[i];
        return value + " as " + quoteName(pair.row);
    });
    var found = site === ENGINE ? lookup.found : asFlag(lookup.found);
    var list = ["r.*", found + " as _davit_found_" + lookup.number].concat(taken).join(", ");

    return site.link(
        ctes,
        "davit_lookup_" + lookup.number,
        "select " + list + "\n  from " + previous + " r left join " + join
    );
}

/** The distinct keys that the rows ask a lookup for. */
function lookupKeys(lookup) {
    var ctes = [];
    var fromInput = lookup.match.every(function (pair) {
        return inputColumns().indexOf(rowColumn(pair.row)) >= 0;
    });
    var rows = chain(ctes, fromInput ? 0 : lookup.number - 1, false);

    return (
        withSources(ctes) + "select distinct " + matchValues(lookup) + " from " + rows + " r where " + allSet(lookup)
    );
}

/** One row that has several matches in a lookup. */
function repeatedMatch(lookup) {
    var ctes = [];
    var rows = chain(ctes, lookup.number - 1, false);

    return (
        withSources(ctes) +
        "select any_value(" +
        lookupSubject(lookup) +
        ")\nfrom (select *, row_number() over () as _davit_n from " +
        rows +
        ") r join " +
        lookupJoin(lookup) +
        "\ngroup by _davit_n having count(*) > 1 limit 1"
    );
}

function lookupSubject(lookup) {
    var parts = lookup.match.length
        ? [
              shown(
                  lookup.match.map(function (pair) {
                      return rowColumn(pair.row);
                  })
              )
          ]
        : [];

    [lookup.as_of, lookup.between].filter(Boolean).forEach(function (sql) {
        parts.push(
            quoteText((parts.length ? ", " : "") + sql + " = ") +
                " || coalesce(cast((" +
                sql +
                "\n) as varchar), 'NULL')"
        );
    });
    return parts.join(" || ");
}
