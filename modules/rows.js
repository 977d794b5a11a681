/* The engine's query from a mapping's input to its accepted rows, as a chain of CTEs:
 *
 *   davit_read -> davit_lookup_N -> davit_typed -> davit_judged -> davit_compared -> davit_gate
 *
 * The gate counts the rows without a fault and hands the others over as rejects. */

var faults, warnings;
var RECYCLED = "4611686018427387904"; /* The bit of a place that marks a row from an earlier load. */

function withSources(ctes) {
    var all = load.input.sources.concat(ctes || []);
    return all.length ? "with " + all.join(",\n") + "\n" : "";
}

function cte(name, query) {
    return name + " as not materialized (\n  " + query + ")";
}

function canonical(sql, type) {
    return "davit_text(" + davitPortable(sql, type.id) + ")";
}

/** SQL for such a text as: id = 7, name = "Ann" */
function shown(list, valueOf) {
    return each(
        list,
        function (c, i) {
            var text = canonical(valueOf ? valueOf(c, i) : c.sql, c.type);
            var quoted = c.type.is_text ? "'\"' || " + text + " || '\"'" : text;
            return quoteText((i ? ", " : "") + c.name + " = ") + " || coalesce(" + quoted + ", 'NULL')";
        },
        " || "
    );
}

function valuesJson(list) {
    return (
        "davit_json(" +
        each(list, function (c) {
            return quoteText(c.source || c.name) + ", " + davitPortable(c.sql, c.type.id);
        }) +
        ")"
    );
}

function jsonValue(name) {
    return "(row_values ->> " + quoteText("/" + name.split("~").join("~0").split("/").join("~1")) + ")";
}

function inputColumns() {
    return load.row.slice(0, load.input.column_count);
}

/* Tonight's rows, each with its place and its raw record, and with its file and line where SQL may ask for them. */
function freshRows() {
    var input = load.input;
    var extras = Object.keys(input.extras).map(function (name) {
        return input.extras[name] + " as " + name;
    });

    return (
        "select " +
        [names(inputColumns())].concat(extras).join(", ") +
        "\n  from " +
        input.from +
        (input.condition ? "\n  where " + input.condition : "")
    );
}

/* The rejects of earlier loads, as rows of the input. A value that its column no longer takes is a fault. */
function recycledRows() {
    var own = { _file: "file", _line: "line", _davit_place: "place", _davit_record: "record" };
    var list = inputColumns();

    function value(c) {
        return davitConvert(jsonValue(c.name), load.text_type, c.type.id);
    }
    return (
        "select " +
        each(list, function (c) {
            return value(c) + " as " + c.sql;
        }) +
        ", " +
        each(Object.keys(load.input.extras), function (name) {
            return own[name] + " as " + name;
        }) +
        ",\n    case " +
        each(
            list,
            function (c) {
                return (
                    "when " +
                    jsonValue(c.name) +
                    " is not null and " +
                    value(c) +
                    " is null then " +
                    quoteText(c.name + ": ") +
                    " || " +
                    davitWhy(jsonValue(c.name), load.text_type, c.type.id)
                );
            },
            " "
        ) +
        " end as _davit_stale, row_values as _davit_values\n  from davit_input('davit pending')"
    );
}

function readCte(counted) {
    var fresh = path.keeps_input ? "select * from temp.davit_fresh" : freshRows();
    var rows = load.pending ? fresh + "\n  union all by name select * from temp.davit_recycled" : fresh;
    var order = path.numbered_order ? ", row_number() over () as _davit_order" : "";

    return cte(
        "davit_read",
        "select *, " + (counted ? "davit_count('read')" : "true") + " as _davit_read" + order + " from (" + rows + ")"
    );
}

function rowColumn(name) {
    return load.row.filter(function (c) {
        return c.name === name;
    })[0];
}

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

/* A long decimal is text in the engine. As a number it is exact, or the load fails. */
function asNumber(column) {
    var number = davitConvert(column.sql, column.type.id, load.number_type);
    var advice =
        " does not fit the " +
        typeOf(load.number_type).name +
        " in which checks and lookups compute; cast it in the mapping, as in " +
        column.sql +
        "::double";

    return (
        "coalesce(" +
        number +
        ", case when " +
        column +
        " is not null then error(" +
        shown([column]) +
        " || " +
        quoteText(advice) +
        ") end)"
    );
}

/* A mapping's expression on the row, in brackets. A long decimal in it is a number, unless it is cast or tested with IS.
 * In a subquery, a name may be another table's, so such an expression is left as it is. */
function rowExpression(sql) {
    /* Each group always takes part, since MuJS hands a replacer none from the first that does not. */
    var token = /('[^']*'|--.*|(?:"[^"]*")+|[\w.\u0080-\uffff]+)(\s*(?:::|\(|(?:as|is)\b)|)/gi;

    function computable(text, name, follower) {
        if (follower) return text;

        var quoted = (name.charAt(0) === '"' ? name : quoteName(name)).toLowerCase();
        var column = load.row.filter(function (c) {
            return c.type.kind === "long_decimal" && c.sql.toLowerCase() === quoted;
        })[0];
        return column ? asNumber(column) : text;
    }
    return "(" + (/\bselect\b/i.test(sql) ? sql : sql.replace(token, computable)) + "\n)";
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

/* The chain as far as the first @count lookups. Returns: the name of its last link. */
function chain(ctes, count, counted) {
    ctes.push(readCte(counted));
    return load.lookups.slice(0, count).reduce(function (previous, lookup) {
        ctes.push(lookupCte(lookup, previous));
        return "davit_lookup_" + lookup.number;
    }, "davit_read");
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

/**
 * @param {{when: string, rule: string, column: ?string, reason: string, enforced: ?boolean, of_key: ?boolean}} fault
 *     `enforced`: the target refuses such a row by itself. `of_key`: it also counts in a row that deletes its key.
 */
function addFault(fault, check) {
    if (load.delete_when && !fault.of_key) fault.when = "not _davit_delete and " + fault.when;
    (check && check.warn_only ? warnings : faults).push(fault);
}

function findValueFaults(c, i) {
    var source = rowColumn(c.source);
    var ofKey = Boolean(c.key) || Boolean(latest && latest.name === c.name);

    c.conversion = davitConvert(source.sql, source.type.id, c.checked_type);
    c.value = c.conversion === source.sql ? source.sql : "_davit_value_" + i;
    c.from_other_type = source.type.id !== c.type.id;
    if (c.checked_type !== c.type.id) c.conversion = davitConvert(c.conversion, c.checked_type, c.type.id);
    if (!davitIsSure(source.type.id, c.checked_type))
        addFault({
            when: source + " is not null and " + c.value + " is null",
            rule: "conversion",
            column: c.name,
            reason: davitWhy(source.sql, source.type.id, c.checked_type),
            of_key: ofKey
        });
    if (c.key || (c.not_null && c.inserted))
        addFault({
            when: c.value + " is null",
            rule: c.key ? "null_key" : "not_null",
            column: c.name,
            of_key: ofKey,
            enforced: c.not_null,
            reason: quoteText(c.key ? "a key must not be NULL" : "the table's column does not take NULL")
        });
    if (c.type.is_text && load.input.may_hold_nul && !dialect.holds_nul)
        addFault({
            when: "davit_has_nul(" + c.value + ")",
            rule: "conversion",
            column: c.name,
            of_key: ofKey,
            reason: quoteText("the text has a NUL byte, which this database cannot store")
        });
    if (c.type.is_text && target.rejects_formulas)
        addFault({
            when: "davit_is_formula(" + c.value + ")",
            rule: "formula",
            column: c.name,
            reason:
                "'a spreadsheet would run \"' || left(" +
                c.value +
                ", 60) || '\" as a formula; say `formulas: escape` if people " +
                "open this file, or `formulas: keep` if programs read it'"
        });
}

function findLookupFault(lookup) {
    var missed = "not _davit_found_" + lookup.number;
    var nullPasses = lookup.check || lookup.unmatched === "infer";

    if (lookup.unmatched === "keep" || (lookup.unmatched === "infer" && !target.sql)) return;
    addFault(
        {
            when:
                missed +
                (nullPasses
                    ? each(
                          lookup.match,
                          function (pair) {
                              return " and " + quoteName(pair.row) + " is not null";
                          },
                          ""
                      )
                    : ""),
            rule: lookup.check ? lookup.check.name : "lookup",
            column:
                each(lookup.match, function (pair) {
                    return pair.row;
                }) || null,
            reason: quoteText(lookup.name + " has no row for ") + " || " + lookupSubject(lookup)
        },
        lookup.check
    );
}

function findCheckFaults(check) {
    if (check.kind === "not_null") {
        check.columns.forEach(function (name) {
            addFault(
                { when: quoteName(name) + " is null", rule: check.name, column: name, reason: "'it must not be NULL'" },
                check
            );
        });
    } else if (check.kind === "condition") {
        var mentioned = load.row.filter(function (c) {
            return check.columns.indexOf(c.name) >= 0;
        });
        addFault(
            {
                when: "not " + rowExpression(check.condition),
                rule: check.name,
                column: mentioned.length === 1 ? mentioned[0].name : null,
                reason:
                    quoteText(check.condition + " is false") +
                    (mentioned.length ? " || ' for ' || " + shown(mentioned) : "")
            },
            check
        );
    }
}

/** Lists what can be wrong with a single row. The first fault that a row has is the one reported. */
function findFaults() {
    faults = [];
    warnings = [];
    load.lookups.forEach(function (lookup) {
        lookup.match.concat(lookup.take).forEach(function (pair) {
            asColumn(pair.column);
        });
        [lookup.low, lookup.high, lookup.surrogate].forEach(asColumn);
        if (lookup.history) [lookup.history.from, lookup.history.to, lookup.history.current].forEach(asColumn);
    });
    if (load.pending)
        addFault({ when: "_davit_stale is not null", rule: "conversion", reason: "_davit_stale", of_key: true });
    columns.all.filter(isInput).forEach(valueFaults);
    load.lookups.forEach(findLookupFault);
    columns.all
        .filter(function (c) {
            return !isInput(c);
        })
        .forEach(valueFaults);
    load.checks.forEach(findCheckFaults);
    if (history && history.row_dates)
        addFault({
            when: "_davit_at is null",
            rule: "version_date",
            column: history.dated ? latest.name : null,
            of_key: true,
            reason: quoteText((history.dated ? latest.name : "`effective`") + " gives no date for this version")
        });
}

function isInput(column) {
    return load.row.indexOf(rowColumn(column.source)) < load.input.column_count;
}

function valueFaults(column) {
    findValueFaults(column, columns.all.indexOf(column) + 1);
}

function typedCte(previous) {
    var added = columns.all
        .filter(function (c) {
            return c.value !== quoteName(c.source);
        })
        .map(function (c) {
            return c.conversion + " as " + c.value;
        });

    if (load.delete_when) added.push("coalesce(" + rowExpression(load.delete_when) + ", false) as _davit_delete");
    if (history && history.row_dates) {
        var date = davitExact(
            history.dated ? quoteName(latest.source) : "(" + load.effective + "\n)",
            load.instant_type
        );
        added.push("cast(" + date + " as " + history.from.type.engine + ") as _davit_at");
    }
    return cte("davit_typed", "select " + ["*"].concat(added).join(",\n    ") + " from " + previous);
}

function judgedCte() {
    var fault = faults.length
        ? "case\n    " +
          each(
              faults,
              function (f, i) {
                  return "when " + f.when + " then " + (i + 1);
              },
              "\n    "
          ) +
          " end"
        : "cast(null as integer)";
    var hash = path.filter
        ? ",\n    " +
          rowHash(function (c) {
              return c.value;
          }) +
          " as _davit_hash"
        : "";

    return cte("davit_judged", "select *, " + fault + " as _davit_fault" + hash + " from davit_typed");
}

function rowHash(valueOf) {
    var hashed = columns.all.filter(function (c) {
        return c.key || c.compared || (latest && c.name === latest.name);
    });
    return (
        "davit_hash(" +
        each(hashed, function (c) {
            return davitPortable(valueOf(c), c.type.id);
        }) +
        ")"
    );
}

/** The key and the hash of each current row in the target. A placeholder has no hash, so that its real row is sent. */
function storedRows() {
    var hash = rowHash(String);
    return (
        "select " +
        names(columns.key) +
        ", " +
        (inferred ? "case when " + inferred + " is not true then " + hash + " end" : hash) +
        " as _davit_hash" +
        (target.embedded ? ", rowid as _davit_stored" : "") +
        "\n  from " +
        (target.embedded ? target.sql : "davit_input('davit target')") +
        " t where " +
        isCurrent("t")
    );
}

function storedKeys() {
    return target.embedded ? "(" + storedRows() + ")" : "davit_input('davit cache')";
}

function comparedCte() {
    if (path.indexed)
        return cte(
            "davit_compared",
            "select *, _davit_stored is not null as _davit_same\n  from (select *, davit_recall(_davit_hash) as _davit_stored from davit_judged)"
        );
    return cte(
        "davit_compared",
        "select r.*, s._davit_stored, s._davit_hash is not null as _davit_is_stored,\n    coalesce(s._davit_hash = r._davit_hash, false) as _davit_same\n  from davit_judged r left join " +
            storedKeys() +
            " s on " +
            each(
                columns.key,
                function (c) {
                    return "s." + c.sql + " = r." + c.value;
                },
                " and "
            )
    );
}

function gateCte(previous) {
    function byFault(field) {
        return (
            "[" +
            each(faults, function (f) {
                return quoteText(f[field]);
            }) +
            "][_davit_fault]"
        );
    }
    var pass =
        "davit_count('passed')" +
        each(
            warnings,
            function (w) {
                return (
                    "\n      and case when " +
                    w.when +
                    " then davit_count(" +
                    quoteText("warning " + w.rule) +
                    ") else true end"
                );
            },
            ""
        );
    /* The engine may reorder an AND, and then stop at the one that is false. */
    if (path.compares)
        pass =
            "case when " + pass + " then davit_meet(_davit_stored, " + (path.slim ? "_davit_same" : "false") + ") end";

    var values = load.pending
        ? "case when _davit_stale is null then " + valuesJson(load.row) + " else _davit_values end"
        : valuesJson(load.row);
    var reject = faults.length
        ? "\n    else davit_reject(_davit_place, " +
          byFault("rule") +
          ", " +
          byFault("column") +
          ",\n      case _davit_fault " +
          each(
              faults,
              function (f, i) {
                  return "when " + (i + 1) + " then " + f.reason;
              },
              "\n        "
          ) +
          " end,\n      _davit_record, " +
          values +
          ")"
        : "";

    return cte(
        "davit_gate",
        "select *, case when _davit_read and _davit_fault is null then " +
            pass +
            reject +
            " end as _davit_ok\n  from " +
            previous
    );
}

/** Selects @list from the rows that have no fault; a column's `value` is its value there. */
function acceptedRows(list) {
    var ctes = [];

    ctes.push(typedCte(chain(ctes, load.lookups.length, true)), judgedCte());
    if (path.compares) ctes.push(comparedCte());
    ctes.push(gateCte(path.compares ? "davit_compared" : "davit_judged"));
    return (
        withSources(ctes) +
        "select " +
        list +
        "\nfrom davit_gate where _davit_ok" +
        (path.numbered_order ? " order by _davit_order" : "")
    );
}

/** The keys of the rows rejected so far; a part that cannot be read is NULL. */
function rejectedKeys() {
    return (
        "select rule as _davit_rule, place as _davit_place, " +
        each(columns.key, function (c) {
            return davitConvert(jsonValue(c.source), load.text_type, c.type.id) + " as " + c.sql;
        }) +
        " from davit_input('davit rejects')"
    );
}

/** Hands over the staged rows that @verdicts names. Their raw records are not staged, so the files are read again. */
function reportRejects(verdicts) {
    var records = load.input.records;
    var kept = path.staged_columns.map(function (c) {
        return { name: c.name, source: c.source, type: c.type, sql: "s." + c.sql };
    });

    return (
        "select count(davit_reject(s._davit_place, v.rule, v.column_name, v.reason, " +
        (records ? "r.__record" : "null") +
        ", " +
        valuesJson(kept) +
        "))\nfrom " +
        verdicts +
        " v join temp.davit_staged s on " +
        stagedNumber() +
        " = v._davit_row" +
        (records ? "\nleft join " + records + " r on r.__place = s._davit_place" : "") +
        "\nwhere v.rule is not null"
    );
}

function isRecycled() {
    return "coalesce(_davit_place >= " + RECYCLED + ", false)";
}
