/* Lookups and `references` checks, as joins in the engine. */

/* A row's value as the type of the column that it is looked up in; one that is not exactly such a value matches nothing. */
function matchValue(pair) {
    return davitConvert(quoteName(pair.row), rowColumn(pair.row).type.id, pair.column.type.id);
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

/* An open bound stands for the least or greatest value, since a join on plain comparisons is far quicker. */
function bound(column, sign) {
    var isLong = column.type.kind === "long_decimal";
    var type = isLong ? typeOf(load.number_type) : column.type;
    var value = isLong ? asNumber(column) : column.sql;
    var nines = new Array(type.precision - type.scale + 1).join("9") + "." + new Array(type.scale + 1).join("9");
    var extreme = {
        smallint: "32767",
        int: "2147483647",
        bigint: "9223372036854775807",
        decimal: nines,
        real: "infinity",
        double: "infinity",
        date: "infinity",
        timestamp: "infinity",
        timestamptz: "infinity"
    }[type.kind];

    return extreme ? "coalesce(" + value + ", cast('" + sign + extreme + "' as " + type.engine + "))" : value;
}

/* A long decimal is text in the engine, where 1.50 is not 1.5. */
function byValue(sql, type) {
    return type.kind === "long_decimal" ? "regexp_replace(" + sql + ", '[.]0*$|([.][0-9]*[1-9])0+$', '\\1')" : sql;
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
        var type = pair.column.type;
        conditions.push(expose(byValue(pair.column.sql, type)) + " = " + byValue(matchValue(pair), type));
    });
    if (lookup.as_of) {
        var at =
            "cast(" +
            davitExact("(" + lookup.as_of + "\n)", load.instant_type) +
            " as " +
            lookup.history.from.type.engine +
            ")";
        var end = "case when " + lookup.current + " then 'infinity' else " + bound(lookup.history.to, "") + " end";
        conditions.push(expose(lookup.history.from.sql) + " <= " + at, at + " < " + expose(end));
    }
    if (lookup.between) {
        var value = rowExpression(lookup.between);
        conditions.push(
            expose(bound(lookup.low, "-")) + " <= " + value,
            value + " <= " + expose(bound(lookup.high, ""))
        );
    }
    lookup.taken = lookup.take.map(function (pair) {
        return expose(pair.column.sql);
    });
    lookup.found = "_davit_" + n + "_0 is not null";
    return (
        "(select " +
        (lookup.check ? "distinct " : "") +
        selected.join(", ") +
        " from " +
        lookup.from +
        (lookup.current && !lookup.as_of ? " where " + lookup.current : "") +
        ")\n    on " +
        conditions.join(" and ")
    );
}

function lookupCte(lookup, previous) {
    var join = lookupJoin(lookup);
    var taken = lookup.take.map(function (pair, i) {
        var fallback = pair.fallback && davitConvert(quoteText(pair.fallback), load.text_type, pair.column.type.id);
        var value = fallback
            ? "case when " + lookup.found + " then " + lookup.taken[i] + " else " + fallback + " end"
            : lookup.taken[i];
        return ", " + value + " as " + quoteName(pair.row);
    });

    return cte(
        "davit_lookup_" + lookup.number,
        "select r.*, " +
            lookup.found +
            " as _davit_found_" +
            lookup.number +
            taken.join("") +
            "\n  from " +
            previous +
            " r left join " +
            join
    );
}

/** The distinct keys that the rows ask a lookup for. */
function lookupKeys(lookup) {
    var ctes = [];
    var fromInput = lookup.match.every(function (pair) {
        return inputColumns().indexOf(rowColumn(pair.row)) >= 0;
    });
    var rows = chain(ctes, fromInput ? 0 : lookup.number - 1, false);

    return withSources(ctes) + "select distinct " + matchValues(lookup) + " from " + rows + " where " + allSet(lookup);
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
