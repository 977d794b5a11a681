/* A project's own modules, which may be written for ODI, or have steps outside the transaction. This file and those
 * that it asks for are compiled only when needed. */

var projectFacts = davitProject();

function hasOutsideSteps(list) {
    return stepsOf(list).some(function (step) {
        return step.outside;
    });
}

function templatesOf(step) {
    var outside = step.outside || {};

    return [step.name, step.sql, step.fail, outside.unload, outside.write, outside.text, outside.input, outside.keep]
        .concat(outside.exec || [], outside.env || [], outside.logs || [])
        .filter(Boolean);
}

function isForOdi(list) {
    var marks =
        /\b(odiRef|snpRef)\s*\.|\bticked\(|<%@|<\?\s*(=|if\b|for\b|out\.)|\bout\.print|(<[%?]|[;{(])\s*(String|int|boolean)\s+\w+\s*=/;

    return stepsOf(list).some(function (step) {
        return (
            step.own &&
            marks.test(
                templatesOf(step)
                    .concat(step.when || [])
                    .join("\n")
            )
        );
    });
}

function loadOdi() {
    ["odi-classes.js", "odi-java.js", "odi-lists.js", "odi-ref.js", "odi.js"].forEach(loadScript);
}

/** Readies the templates of a module. Returns: whether they are ODI's. */
function readyOwnModule(list) {
    var steps = stepsOf(list);

    if (steps.odi === undefined) steps.odi = isForOdi(list);
    if (steps.odi) loadOdi();
    if (hasOutsideSteps(list)) loadScript("outside.js");
    return steps.odi;
}

function checkOwnModule(list) {
    var odi = readyOwnModule(list);

    return overSteps([list], function (step) {
        templatesOf(step).forEach(odi && step.own ? compileJava : compile);
        [step.when, step.for_each].filter(Boolean).forEach(compileExpression);
    });
}

/** Plans the load that has been started, into @steps. Returns: a mistake, or null. */
function planOwnModule(steps) {
    var list = load.module.list;
    var odi = readyOwnModule(list);

    need(!(load.module.sends && path.in_database), "the module has a loader of its own");
    if (odi) startOdi(stepsOf(list));

    var mistake = overSteps(path.step_lists, function (step) {
        var java = odi && step.own;
        var finish = step.outside ? outsideStep : renderStep;

        if (odi && step.of_module) flagFlow(steps);
        renderAs(java ? renderJava : null, function () {
            expandStep(step, steps, java ? odiStep(finish) : finish);
        });
    });

    if (!mistake && hasOutsideSteps(list)) arrangeSteps(steps);
    return mistake;
}

function renderAs(how, work) {
    renderer = how;
    try {
        work();
    } finally {
        renderer = null;
    }
}

/** A connection by its name, or the mapping's "target" or "source". */
function connectionNamed(name) {
    var role = load && load.module && (name === "target" || name === "source");
    var wanted = role ? load.module[name] : String(name);

    if (!wanted) throw new Error("the mapping's " + name + " is not one database");

    var found = projectFacts.connections.filter(function (connection) {
        return connection.name.toLowerCase() === wanted.toLowerCase();
    })[0];
    if (!found) throw new Error('there is no connection "' + wanted + '"; add it to davit.yml');
    return found;
}

function odbcSetting(url, names) {
    var found = new RegExp("[:;]\\s*(?:" + names + ")\\s*=\\s*(\\{(?:[^}]|\\}\\})*\\}|[^;]*)", "i").exec(url);
    var text = found ? found[1] : "";

    return text.charAt(0) === "{" ? text.slice(1, -1).replace(/\}\}/g, "}") : text;
}

function odbcParts(url) {
    return {
        url: url.replace(/([:;])\s*(pwd|password)\s*=\s*(\{([^}]|\}\})*\}|[^;]*);?/gi, "$1"),
        user: odbcSetting(url, "uid|user"),
        password: odbcSetting(url, "pwd|password"),
        host: odbcSetting(url, "server|servername|hostname"),
        port: odbcSetting(url, "port"),
        database: odbcSetting(url, "dbq|database") || odbcSetting(url, "dsn")
    };
}

function urlParts(url) {
    var parts = /^(\w+:\/\/)(?:([^:/@]*)(?::([^/]*))?@)?(\[[^\]]*\]|[^:/?]*)(?::(\d+))?([^/?]*)(?:\/([^?]*))?/.exec(
        url
    );

    function part(name, index) {
        var setting = new RegExp("[?&]" + name + "=([^&]*)").exec(url);
        return decodeURIComponent(setting ? setting[1] : parts[index] || "");
    }
    if (!parts) return { url: url, user: "", password: "", host: "", port: "", database: url.replace(/^\w+:/, "") };
    return {
        url: url
            .replace(/^(\w+:\/\/[^:/@]*):[^/]*@/, "$1@")
            .replace(/([?&])password=[^&]*&?/, "$1")
            .replace(/[?&]$/, ""),
        user: part("user", 2),
        password: part("password", 3),
        host: part("host", 4),
        port: part("port", 5),
        database: part("dbname", 7)
    };
}

function loginParts(name) {
    var url = connectionNamed(name).url;
    return /^odbc:/i.test(url) ? odbcParts(url) : urlParts(url);
}

/** What a program needs to reach a connection, but for the password. */
function login(name) {
    var parts = loginParts(name || "target");

    delete parts.password;
    return parts;
}

/* How password() answers: null where none may stand, or else {reveal, asked}. */
var secrecy = null;

function password(name) {
    if (!secrecy) throw new Error("a password may stand only in the `text`, `input` or `env` of a step");
    secrecy.asked = true;
    if (!secrecy.reveal) return "***";

    var answer = davitPassword(connectionNamed(name || "target").name);
    if (answer.problem) throw new Error(answer.problem);
    return answer.password || loginParts(name || "target").password;
}

/** The table that the mapping reads, as its own database names it. */
function sourceTable() {
    if (!load.module.source_table) throw new Error("the mapping's input is not one table");
    return load.module.source_table;
}
