/* The modules' scripts run in MuJS, which knows ES5, and share one global scope. */
module.exports = [
    require("@eslint/js").configs.recommended,
    {
        languageOptions: { ecmaVersion: 5, sourceType: "script" },
        rules: { eqeqeq: "error" }
    }
];
