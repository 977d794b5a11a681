/* The modules' scripts run in MuJS, which knows ES5, and share one global scope with each other and with the functions
 * that src/plan/script.c gives them. */
const fs = require("node:fs");

function matches(file, pattern) {
    return [...fs.readFileSync(file, "utf8").matchAll(pattern)].map((match) => match[1]);
}

const scripts = fs.readdirSync("modules").filter((name) => name.endsWith(".js"));
const declared = scripts.flatMap((name) => [
    ...matches(`modules/${name}`, /^function (\w+)/gm),
    ...matches(`modules/${name}`, /^var ([\w, ]+)/gm).flatMap((names) => names.trim().split(", "))
]);
const given = matches("src/plan/script.c", /\{"(davit\w+)"/g);

module.exports = [
    require("@eslint/js").configs.recommended,
    {
        languageOptions: {
            ecmaVersion: 5,
            sourceType: "script",
            globals: Object.fromEntries([...declared, ...given].map((name) => [name, "writable"]))
        },
        rules: {
            eqeqeq: "error",
            "no-redeclare": ["error", { builtinGlobals: false }],
            /* Templates call the global functions. */
            "no-unused-vars": ["error", { vars: "local" }]
        }
    }
];
