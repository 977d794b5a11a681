/* A knowledge module as a module file. A step that cannot be carried over stays, and fails any load that would run it.
 */
#include "plan/odi.h"
#include "project/loader.h"
#include "tools/import.h"
#include "tools/new-file.h"
#include "tools/odi-export.h"
#include "tools/yaml-text.h"

#define ON_TARGET "\\s*(/\\*.*?\\*/\\s*)?(<%=[^%]*%>\\s*)?<%=[^%]*\"TARG_NAME\""

typedef struct {
    const DvOdiExport *export;
    DvScript *script;
    GHashTable *module;
    GPtrArray *options;
    GPtrArray *ties;
    gboolean keeps_history;
    GString *yaml;
    json_t *steps;
    json_t *variables; /* The keys are their names, such as "#LAST_ID". */
} Import;

static gboolean
is_set(GHashTable *object, const char *field)
{
    return g_str_equal(dv_odi_field(object, field), "1");
}

static gboolean
matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_DOTALL, 0);
}

static void
note_variables(const Import *self, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "(?:(?<![\\w$#&])#(?:[A-Z_]\\w*\\.(?=[A-Za-z_])|(?=[A-Z_]))|(?<=\\w)#[A-Z_][A-Z0-9_]*\\.(?=[A-Za-z_]))"
        "(\\w+)(?![\\w\\[])",
        0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *upper = g_ascii_strup(name, -1);
        g_autofree char *key = g_strconcat("#", upper, NULL);
        json_object_set_new(self->variables, key, json_null());
    }
}

static void
append_options(const Import *self)
{
    const char *variable = NULL;
    json_t *unused = NULL;

    g_string_append(self->yaml, self->options->len || json_object_size(self->variables) ? "\noptions:\n" : "");
    for (guint i = 0; i < self->options->len; i++) {
        GHashTable *option = self->options->pdata[i];
        const char *value = dv_odi_field(option, "ShortValue");
        const char *long_value = dv_odi_export_text(self->export, option, "ITxtValue");

        value = long_value && *long_value ? long_value : value;
        note_variables(self, value);
        dv_yaml_append_scalar(g_string_append(self->yaml, "  "), dv_odi_field(option, "UeName"));
        g_string_append(self->yaml, ": {default: ");
        if (g_str_equal(dv_odi_field(option, "UeType"), "C"))
            g_string_append(self->yaml, matches("^(1|true)$", value) ? "true" : "false");
        else
            dv_yaml_append_quoted(self->yaml, value);
        if (*dv_odi_field(option, "UeSdesc"))
            dv_yaml_append_quoted(g_string_append(self->yaml, ", help: "), dv_odi_field(option, "UeSdesc"));
        g_string_append(self->yaml, "}\n");
    }
    json_object_foreach (self->variables, variable, unused)
        g_string_append_printf(self->yaml, "  \"%s\": {default: \"%s\", help: A variable of ODI}\n", variable,
                               variable);
}

/* Returns: (transfer full): the options that turn @step on, each in quotes, with commas between. */
static char *
switches_of(const Import *self, GHashTable *step)
{
    GString *names = g_string_new(NULL);

    for (guint i = 0; !is_set(step, "AlwaysExe") && i < self->ties->len; i++) {
        GHashTable *tie = self->ties->pdata[i];
        for (guint k = 0;
             g_str_equal(dv_odi_field(tie, "OrdTrt"), dv_odi_field(step, "OrdTrt")) && k < self->options->len; k++) {
            GHashTable *option = self->options->pdata[k];
            if (g_str_equal(dv_odi_field(option, "IUserExit"), dv_odi_field(tie, "IUserExit")))
                dv_yaml_append_quoted(g_string_append(names, names->len ? ", " : ""), dv_odi_field(option, "UeName"));
        }
    }
    return g_string_free(names, FALSE);
}

static const char *
foreign_language(const char *technology)
{
    static const char *const languages[][2] = {
        {"JYTHON", "it is Jython"},
        {"GROOVY", "it is Groovy"},
        {"BEANSHELL|JAVASCRIPT|NETREXX", "it is a script, and not SQL"},
        {"OPERATING_SYSTEM|^OS$", "it is an OS command, for which there is `exec`"},
        {"SUNOPSIS_API|ODI_TOOLS", "it calls an ODI tool"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(languages); i++) {
        if (matches(languages[i][0], technology))
            return languages[i][1];
    }
    return NULL;
}

/* Returns: (nullable): why a load has no use for the step. */
static const char *
why_needless(GHashTable *step, const char *sql, const char *switches)
{
    if (is_set(step, "KimJrn") || is_set(step, "KlmJrn"))
        return "it runs only for a journal, which a mapping reads with `changes`";
    if (is_set(step, "KimIdx") || is_set(step, "KlmIdx"))
        return "it runs only for the temporary indexes of an interface";
    if (matches("^\\s*(/\\*\\s*commit\\s*\\*/|commit)\\s*;?\\s*$", sql))
        return "a load commits once, at its end";
    if (!*switches && g_str_equal(dv_odi_field(step, "AlwaysExe"), "0"))
        return "no option turns it on";
    return matches("^\\s*$", sql) ? "it is empty" : NULL;
}

/* Returns: (transfer full) (nullable): why the step cannot run here. */
static char *
why_not_carried(const Import *self, GHashTable *step, const char *target, const char *source, const char *switches)
{
    const char *language = foreign_language(dv_odi_field(step, *target ? "DefTechno" : "ColTechno"));
    const char *schema = dv_odi_field(step, *target ? "DefLschemaName" : "ColLschemaName");
    g_autoptr(GError) problem = NULL;

    if (language)
        return g_strdup(language);
    if (*target && *source)
        return g_strdup("it moves rows from the source to the target, which is the mapping's job");
    if (*schema)
        return g_strdup_printf("it runs on the logical schema %s, for which a package has `sql`", schema);
    if (g_str_equal(switches, "\"RECYCLE_ERRORS\""))
        return g_strdup("rejected rows are tried again by the mapping's `recycle`");
    if (!dv_odi_examine(self->script, *target ? target : source, &problem))
        return g_strdup(problem->message);
    return NULL;
}

/* A new version is an insert and an update, but one row read. */
static const char *
counter_of(const Import *self, const char *sql)
{
    if (matches("\\binsert\\b[^(]*?\\binto" ON_TARGET, sql))
        return "inserted";
    if (matches("\\bdelete(\\s+from)?" ON_TARGET, sql))
        return "deleted";
    return !self->keeps_history && matches("\\b(update|merge\\b[^(]*?\\binto)" ON_TARGET, sql) ? "updated" : NULL;
}

static void
append_work(const Import *self, GHashTable *step, const char *target, const char *source)
{
    const char *counter = counter_of(self, target);

    note_variables(self, *target ? target : source);
    if (is_set(step, "IndErr"))
        g_string_append(self->yaml, "    ignore_errors: true\n");
    if (!*target)
        g_string_append(self->yaml, "    on: source\n");
    if (counter)
        g_string_append_printf(self->yaml, "    counter: %s\n", counter);
    dv_yaml_append_block(g_string_append(self->yaml, "    sql: "), "      ", *target ? target : source);
}

static void
append_refusal(const Import *self, const char *reason, const char *target, const char *source)
{
    g_autoptr(GString) code = g_string_new("<% throw new Error(");
    g_autoptr(GString) message = g_string_new("this step was not carried over from ODI: ");

    g_string_replace(g_string_append(message, reason), "%>", "% >", 0);
    dv_yaml_append_quoted(code, message->str);
    dv_yaml_append_block(g_string_append(self->yaml, "    sql: "), "      ", g_string_append(code, "); %>")->str);
    dv_yaml_append_comment(self->yaml, "    ", source);
    dv_yaml_append_comment(self->yaml, "    ", target);
}

static void
import_step(const Import *self, GHashTable *step)
{
    const char *target = dv_odi_export_text(self->export, step, "DefITxt");
    const char *source = dv_odi_export_text(self->export, step, "ColITxt");
    gboolean readable = target && source;
    g_autofree char *name = g_strstrip(g_strdelimit(g_strdup(dv_odi_field(step, "SqlName")), "<", ' '));
    g_autofree char *switches = switches_of(self, step);

    target = target && !matches("^\\s*$", target) ? target : "";
    source = source && !matches("^\\s*$", source) ? source : "";

    const char *needless = readable ? why_needless(step, *target ? target : source, switches) : NULL;
    g_autofree char *reason = needless   ? g_strdup(needless)
                              : readable ? why_not_carried(self, step, target, source, switches)
                                         : g_strdup("its text is encrypted, or not in the export");
    const char *status = reason ? "not carried" : "carried";

    json_array_append_new(self->steps, json_pack("{ss ss ss?}", "name", name, "status", needless ? "left out" : status,
                                                 "reason", reason));
    if (needless)
        return;
    dv_yaml_append_quoted(g_string_append(self->yaml, "\n  - name: "), *name ? name : "Step");
    g_string_append_c(self->yaml, '\n');
    if (*switches) {
        g_autofree char *when = g_strdup_printf("ticked(%s)", switches);
        dv_yaml_append_block(g_string_append(self->yaml, "    when: "), "      ", when);
    }
    if (reason)
        append_refusal(self, reason, target, source);
    else
        append_work(self, step, target, source);
}

static gboolean
keeps_history(const DvOdiExport *export, const GPtrArray *steps)
{
    for (guint i = 0; i < steps->len; i++) {
        const char *sql = dv_odi_export_text(export, steps->pdata[i], "DefITxt");
        if (sql && matches("\\bSCD_(START|END|FLAG)\\b", sql))
            return TRUE;
    }
    return FALSE;
}

static json_t *
notes_on(const Import *self)
{
    json_t *notes = json_array();

    if (!g_str_equal(dv_odi_field(self->module, "TrtType"), "KI"))
        json_array_append_new(notes, json_string("This is no integration module. Davit loads, checks and journals by "
                                                 "itself, and a module only applies the rows to the target."));
    if (self->keeps_history)
        json_array_append_new(notes,
                              json_string("It is like scd2. For ODI's open end, give the mapping `history: {end: "
                                          "2400-01-01}`."));
    if (!self->keeps_history && !strstr(self->yaml->str, "counter: updated"))
        json_array_append_new(notes, json_string("It updates no row, so a rerun adds the rows again, as in ODI. Give "
                                                 "the mapping `files: new`, unless an option empties the target."));
    if (json_object_size(self->variables))
        json_array_append_new(notes, json_string("Its variables are options. Give each a value in the mapping, as in "
                                                 "`options: {\"#NAME\": \"${name}\"}`."));
    return notes;
}

static json_t *
import_module(const DvOdiExport *export, GHashTable *module, DvScript *script, const char *root, GError **error)
{
    g_autoptr(GPtrArray) steps = dv_odi_export_objects(export, "SnpLineTrt", module, "OrdTrt");
    g_autoptr(GPtrArray) options = dv_odi_export_objects(export, "SnpUserExit", module, "Position");
    g_autoptr(GPtrArray) ties = dv_odi_export_objects(export, "SnpLineTrtUe", module, "OrdTrt");
    g_autoptr(GString) yaml = g_string_new("help: ");
    json_auto_t *report = json_array();
    json_auto_t *variables = json_object();
    Import self = {export, script, module, options, ties, keeps_history(export, steps), yaml, report, variables};
    g_autofree char *name = dv_object_name(dv_odi_field(module, "TrtName"), "imported");
    g_autofree char *file = g_strdup_printf("modules/%s.yml", name);
    g_autofree char *help = g_strconcat("From ODI: ", dv_odi_field(module, "TrtName"), NULL);
    gboolean written = FALSE;

    dv_yaml_append_quoted(yaml, help);
    g_string_append(yaml, self.keeps_history ? "\nlike: scd2\n" : "\n");
    g_string_append(yaml, "steps:");
    for (guint i = 0; i < steps->len; i++)
        import_step(&self, steps->pdata[i]);
    /* A module without a step would take every row for unchanged. */
    if (g_str_has_suffix(yaml->str, "steps:")) {
        g_string_append(yaml, "\n  - name: Apply the rows\n");
        append_refusal(&self, "the export has no step that applies them", "", "");
    }
    append_options(&self);
    if (!dv_new_file_write(root, file, yaml->str, &written, error))
        return NULL;
    return json_pack("{ss ss sb so sO}", "name", name, "file", file, "written", written, "notes", notes_on(&self),
                     "steps", report);
}

json_t *
dv_import_odi(const char *root, const char *path, GError **error)
{
    g_autoptr(DvOdiExport) export = dv_odi_export_read(path, error);

    if (!export)
        return NULL;

    g_autoptr(GPtrArray) modules = dv_odi_export_objects(export, "SnpTrt", NULL, "ITrt");
    g_autoptr(DvProject) project = dv_project_new(root);
    g_autoptr(DvScript) script = dv_script_new(project);
    json_auto_t *reports = json_array();

    if (!modules->len) {
        dv_fail(error, DV_ERROR_USAGE, "%s has no knowledge module; export one with its children", path);
        return NULL;
    }
    for (guint i = 0; i < modules->len; i++) {
        if (json_array_append_new(reports, import_module(export, modules->pdata[i], script, root, error)) != 0)
            return NULL;
    }
    return json_pack("{sO}", "modules", reports);
}
