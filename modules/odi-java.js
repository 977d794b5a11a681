/* The small Java of ODI's templates, rewritten token by token as JavaScript, and their two passes. */

/* Stands for a "<" that must not open the second pass. It is no character, so no text has it. */
var PLAIN_ANGLE = "\ufdd0";

var JAVA_TOKEN =
    /"(?:\\.|[^\\])*?"|'(?:\\.|[^\\])*?'|\/\*[\s\S]*?\*\/|\/\/.*?(?:\n|$)|java\.lang\.|[\w$]+|[=!<>]=+|\s+|[\s\S]/g;
var JAVA_TYPE = /^(String|StringBuffer|StringBuilder|Object|Integer|Boolean|int|long|short|boolean|char|\w*Exception)$/;
var JAVA_DEFAULTS = { int: "0", long: "0", short: "0", boolean: "false" };

var javaPrograms = Object.create(null);
var javaScopes;

function unsupported(what, wayOut) {
    throw new Error(what + " is not supported" + (wayOut ? "; " + wayOut : ""));
}

/** Returns: {tokens, gaps}. Each gap is a line break, a space or nothing, for what stood before that token. */
function javaTokens(code) {
    var tokens = [];
    var gaps = [""];

    (code.match(JAVA_TOKEN) || []).forEach(function (token) {
        if (!/^(\s|\/\*|\/\/|java\.lang\.)/.test(token)) gaps[tokens.push(token)] = "";
        else if (gaps[tokens.length] !== "\n") gaps[tokens.length] = token.indexOf("\n") < 0 ? " " : "\n";
    });
    return { tokens: tokens, gaps: gaps };
}

function isName(token) {
    return /^[A-Za-z_$]/.test(token || "");
}

/** Returns: how many tokens at @i are a type that declares a variable, or a cast; 0 for none. */
function typeLength(tokens, i) {
    var brackets = tokens[i + 1] === "[" && tokens[i + 2] === "]" ? 2 : 0;

    if (tokens[i] === "final") return 1;
    if (tokens[i] === "(" && tokens[i + 1] === "String" && tokens[i + 2] === ")" && !isName(tokens[i - 1])) return 3;
    return JAVA_TYPE.test(tokens[i]) && isName(tokens[i + 1 + brackets]) ? 1 + brackets : 0;
}

/** Notes in @variables the names that a declaration lists from @at on, and gives @initial to those without a value. */
function declareJava(tokens, at, initial, variables) {
    for (var i = at, depth = 0; i < tokens.length && depth >= 0 && tokens[i] !== ";"; i++) {
        if (i === at || (!depth && tokens[i - 1] === ",")) {
            variables[tokens[i]] = true;
            if (/^[,;]?$/.test(tokens[i + 1] || "")) tokens[i] += " = " + initial;
        }
        depth += /^[([{]$/.test(tokens[i]) - /^[)\]}]$/.test(tokens[i]);
    }
}

function refuseJava(tokens, i) {
    if (tokens[i] === "import") unsupported("import in a template");
    if (tokens[i] === "/") unsupported("division in a template");
    if (tokens[i] === "." && /^\d/.test(tokens[i + 1])) unsupported("a number with a fraction in a template");
}

/** Rewrites one block of code, and notes the variables that it declares or sets in @variables. */
function javaCode(code, variables) {
    var read = javaTokens(code);
    var tokens = read.tokens;
    var out = [];

    for (var i = 0; i < tokens.length; i++) {
        var token = tokens[i];
        var skipped = typeLength(tokens, i);

        refuseJava(tokens, i);
        out.push(read.gaps[i]);
        if (skipped) {
            if (token !== "(" && token !== "final")
                declareJava(tokens, i + skipped, (skipped === 1 && JAVA_DEFAULTS[token]) || "null", variables);
            i += skipped - 1;
        } else if (tokens[i - 1] === "new" && /Exception$/.test(token)) {
            out.push("Error");
        } else if (token === "." && isName(tokens[i + 1]) && tokens[i + 2] === "(") {
            out.push('.$method("' + (isName(tokens[i - 1]) ? tokens[i - 1] : "") + "." + tokens[++i] + '")');
        } else {
            if (isName(token) && tokens[i + 1] === "=" && tokens[i - 1] !== ".") variables[token] = true;
            out.push(token);
        }
    }
    return out.join("");
}

/* The flow has passed the mapping's checks before any step runs. */
function odiDirective(words) {
    if (/^INCLUDE\s+CKM_FLOW(\s+DELETE_ERRORS)?$/.test(words)) return "";
    return unsupported(
        "<%@ " + words + " %>",
        /^INCLUDE\s+CKM_STATIC/.test(words) ? "`davit check --data` checks the stored rows" : ""
    );
}

function javaBlock(code, variables) {
    /* This is how a variable's value is put into a template. */
    if (code === '= "<" ') return "= PLAIN_ANGLE";
    if (code.charAt(0) === "@") return "= odiDirective(" + JSON.stringify(code.slice(1).trim()) + ")";
    if (code.charAt(0) !== "=") return javaCode(code, variables);
    return "=" + javaCode(code.slice(1).trim().replace(/;$/, ""), variables);
}

/** Compiles the blocks of @template that <@mark and @mark> enclose. Returns: {run, variables} */
function javaProgram(template, mark) {
    var variables = {};
    var text = "";
    var at = 0;

    for (var open = template.indexOf("<" + mark); open >= 0; open = template.indexOf("<" + mark, at)) {
        var close = template.indexOf(mark + ">", open + 2);

        if (close < 0) throw new Error("a <" + mark + " is never closed by " + mark + ">");
        text += template.slice(at, open) + "<%" + javaBlock(template.slice(open + 2, close), variables) + "%>";
        at = close + 2;
    }

    var out =
        "var out = { print: function (text) { $ += text; }," +
        " println: function (text) { $ += (text === undefined ? '' : text) + '\\n'; } };";
    return {
        variables: Object.keys(variables),
        run: new Function("item", "$scope", out + "with ($scope) {" + translate(text + template.slice(at)) + "}")
    };
}

function compileJava(template) {
    return javaPrograms[template] || (javaPrograms[template] = javaProgram(template, "%"));
}

/** Forgets the variables, which otherwise last from step to step. Each pass has its own. */
function startJava() {
    javaScopes = [Object.create(javaClasses), Object.create(javaClasses)];
}

function runJava(program, scope, item) {
    program.variables.forEach(function (name) {
        if (!(name in scope)) scope[name] = undefined;
    });
    return program.run(item, scope);
}

/* A file's header, or a value from the command line, must not become code. */
function refuseTextsWithCode() {
    var marks = /<\?|\?>/;

    if (!load) return;
    target.columns.concat(load.row).forEach(function (column) {
        if (marks.test(column.name)) throw new Error("rename the column " + column + ", which ODI would run as code");
    });
    Object.keys(option).forEach(function (name) {
        if (marks.test(option[name])) unsupported('code in the value of the option "' + name + '"');
    });
}

/* Quotes, the marks of comments, and a variable with or without its project's code. A hint is no comment. */
var VARIABLE_TOKEN = /['"\n]|--|\/\*\+?|\*\/|[\w$#&]?#(?:[A-Z_][A-Z0-9_]*\.)?[A-Za-z_]\w*/g;
var CLOSED_BY = { "'": "'", '"': '"', "--": "\n", "/*": "*/" };

/** Fills in each #NAME from the option of that name. One that has itself for its value still awaits one. */
function fillVariables(text) {
    var open = "";
    var problem = null; /* MuJS leaks what a replacer has made so far if it throws. */
    var filled = text.replace(VARIABLE_TOKEN, function (token) {
        if (token.indexOf("#") < 0) {
            if (open ? token === CLOSED_BY[open] : CLOSED_BY[token]) open = open ? "" : token;
            return token;
        }

        var name = /\w+$/.exec(token)[0];
        var project = token.indexOf(".") > 0;
        var key = load && optionKey("#" + name);
        var start = token.slice(0, token.lastIndexOf("#"));
        /* Names may have a # within. Only its project's code tells a variable there, as in 'sales_#SHOP.YEAR'. */
        if (start && !(project && /\w/.test(start) && (key || open === "'"))) return token;
        if (open === "--" || open === "/*" || (!key && (!project || open === '"'))) return token;
        if (!key || option[key] === key) {
            var advice = key ? 'give the option "' + key + '" a value' : "write ${" + name + "}";
            problem = problem || token.slice(start.length) + " is a variable of ODI; " + advice;
            return token;
        }

        var value = String(option[key]);
        return start + (open ? value.split(open).join(open + open) : value);
    });

    if (problem) throw new Error(problem);
    return filled;
}

function renderJava(template, item) {
    if (!template) return template;

    var text = runJava(compileJava(template), javaScopes[0], item).replace(/<\?xml/g, PLAIN_ANGLE + "?xml");
    if (text.indexOf("<?") >= 0) {
        refuseTextsWithCode();
        text = runJava(javaProgram(text.replace(/<%/g, PLAIN_ANGLE + "%"), "?"), javaScopes[1], item);
    }

    var later = /<([@$])(=|\s*(if|for|out|String|int|import)\b)/.exec(text);
    if (later) unsupported("the pass <" + later[1] + " " + later[1] + ">", "write <? ?> or <% %>");
    return (text.indexOf("#") < 0 ? text : fillVariables(text)).split(PLAIN_ANGLE).join("<");
}
