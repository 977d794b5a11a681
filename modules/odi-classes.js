/* The classes of Java that ODI's templates use, where JavaScript lacks them or means otherwise. */

var MAX_INT = 2147483647;
var PATTERN_TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\$/g;

/** Returns: Java's @pattern as a RegExp, with @before and @after around it. */
function javaPattern(pattern, before, after) {
    var source = pattern.replace(/^\(\?i\)/, "");
    var flags = source === pattern ? "" : "i";
    var what = 'the pattern "' + pattern + '"';

    /* These would be taken for signs to match. */
    (source.match(PATTERN_TOKEN) || []).forEach(function (token) {
        if (/^\[.*(\[|&&)/.test(token.replace(/\\./g, "x"))) unsupported(what, "write one class, and \\[ for a [");
    });
    source = source.replace(PATTERN_TOKEN, function (token) {
        return token === "$" ? "(?=\\r?\\n?$)" : token;
    });
    try {
        return new RegExp(before + "(?:" + source + ")" + after, flags);
    } catch (problem) {
        return unsupported(what + " (" + problem.message + ")");
    }
}

/**
 * The interpreter's own search for all matches garbles the text at an empty one, and forgets the letter before each
 * for \b. Here that letter is part of the search.
 * @returns {Array} Up to @most of {start, end, groups}.
 */
function javaMatches(text, pattern, most) {
    var later = javaPattern(pattern, "[\\s\\S]", "");
    var first = javaPattern(pattern, "^", "").exec(text);
    var matches = first ? [{ start: 0, end: first[0].length, groups: first }] : [];

    for (var at = (first && first[0].length) || 1; matches.length < most;) {
        var found = later.exec(sliceOf.call(text, at - 1));
        if (!found) break;

        var start = at + found.index;
        found[0] = sliceOf.call(found[0], 1);
        matches.push({ start: start, end: start + found[0].length, groups: found });
        at = start + (found[0].length || 1);
    }
    return matches;
}

/* In Java's replacements, \ takes the next sign as it is, and $0 is the whole match. */
function javaReplacement(replacement, groups) {
    return (replacement.match(/\\[\s\S]|\$\d\d?|[\s\S]/g) || [])
        .map(function (part) {
            if (part !== "\\" && part.charAt(0) !== "$") return part.slice(-1);

            var digits = part.slice(1, Number(part.slice(1)) < groups.length ? 3 : 2);
            if (!digits || Number(digits) >= groups.length)
                throw new Error('write \\ before the "' + part + '" of the replacement "' + replacement + '"');
            return (groups[Number(digits)] || "") + part.slice(1 + digits.length);
        })
        .join("");
}

function javaReplace(text, pattern, replacement, most) {
    var at = 0;
    var parts = javaMatches(text, pattern, most).map(function (match) {
        var before = sliceOf.call(text, at, match.start);

        at = match.end;
        return before + javaReplacement(replacement, match.groups);
    });

    return parts.join("") + text.slice(at);
}

function javaSplit(text, pattern, limit) {
    var parts = [];
    var at = 0;

    javaMatches(text, pattern, Infinity).forEach(function (match) {
        if (!match.end || parts.length + 1 === limit) return;
        parts.push(sliceOf.call(text, at, match.start));
        at = match.end;
    });
    parts.push(text.slice(at));
    while (!limit && text && parts[parts.length - 1] === "") parts.pop();
    return parts;
}

function javaSubstring(text, from, to) {
    var end = to === undefined ? text.length : to;

    if (from < 0 || from > end || end > text.length)
        throw new Error("the letters from " + from + " to " + end + ' are outside "' + text + '"');
    return text.slice(from, end);
}

/* A letter may be sought by its number. */
function sought(part) {
    return typeof part === "number" ? String.fromCharCode(part) : part;
}

/* Each takes the text first. */
var stringMethods = {
    length: function (text) {
        return text.length;
    },
    isEmpty: function (text) {
        return text === "";
    },
    equals: function (text, other) {
        return (typeof other === "string" || other instanceof String) && text === String(other);
    },
    equalsIgnoreCase: function (text, other) {
        return other !== null && text.toLowerCase() === String(other).toLowerCase();
    },
    contains: function (text, part) {
        return part === "" || text.indexOf(part) >= 0;
    },
    indexOf: function (text, part, from) {
        return part === "" ? Math.min(from || 0, text.length) : text.indexOf(sought(part), from || 0);
    },
    lastIndexOf: function (text, part, from) {
        var last = from === undefined ? text.length : Math.min(from, text.length);
        return part === "" ? last : text.lastIndexOf(sought(part), last);
    },
    startsWith: function (text, part, from) {
        return text.slice(from || 0, (from || 0) + part.length) === part;
    },
    endsWith: function (text, part) {
        return text.slice(Math.max(text.length - part.length, 0)) === part;
    },
    matches: function (text, pattern) {
        return javaPattern(pattern, "^", "$").test(text);
    },
    replace: function (text, part, other) {
        return (part === "" ? [""].concat(text.split(""), "") : text.split(part)).join(other);
    },
    replaceAll: function (text, pattern, other) {
        return javaReplace(text, pattern, other, Infinity);
    },
    replaceFirst: function (text, pattern, other) {
        return javaReplace(text, pattern, other, 1);
    },
    charAt: function (text, index) {
        return javaSubstring(text, index, index + 1);
    },
    substring: javaSubstring,
    split: javaSplit
};

/* A number is only how much room to start with. */
function JavaBuffer(text) {
    this.text = text === undefined || typeof text === "number" ? "" : String(text);
}

JavaBuffer.prototype = {
    append: function (more, from, to) {
        this.text += from === undefined ? more : javaSubstring(String(more), from, to);
        return this;
    },
    length: function () {
        return this.text.length;
    },
    toString: function () {
        return this.text;
    }
};

function javaInteger(text, radix) {
    var number = Number(text);

    if (radix !== undefined && radix !== 10) unsupported("reading an integer in base " + radix);
    if (!/^[+-]?\d+$/.test(text) || number > MAX_INT || number < -MAX_INT - 1)
        throw new Error('"' + text + '" is no integer of 32 bits');
    return number;
}

var javaClasses = {
    StringBuffer: JavaBuffer,
    StringBuilder: JavaBuffer,
    Integer: {
        MAX_VALUE: MAX_INT,
        MIN_VALUE: -MAX_INT - 1,
        parseInt: javaInteger,
        valueOf: javaInteger,
        toString: function (number, radix) {
            return Number(number).toString(radix || 10);
        }
    }
};

/* `a.b(c)` becomes `a.$method("a.b")(c)`, so that a method that is not there has a name in the error. */
Object.defineProperty(Object.prototype, "$method", {
    value: function (call) {
        var name = call.slice(call.lastIndexOf(".") + 1);
        var isText = typeof this === "string" || this instanceof String;
        var method = this[name];

        if (isText && Object.prototype.hasOwnProperty.call(stringMethods, name))
            return stringMethods[name].bind(null, String(this));
        if (this === String && name === "valueOf") return String;
        /* What every object or class has in JavaScript, such as valueOf(), is not Java's method of that name. */
        return typeof method === "function" && method !== Function.prototype[name]
            ? method.bind(this)
            : unsupported(call + "()");
    }
});
