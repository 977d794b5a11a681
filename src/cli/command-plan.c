/* plan and check. */
#include "cli/cli.h"

#define SHOWN_FAILURES 10

typedef struct {
    json_t *mappings; /* (nullable): collects what is otherwise printed. */
    gboolean failed;
} Plans;

static char *
heading(const DvStep *step)
{
    GString *text = g_string_new(step->name);

    g_string_append(text, step->in_engine || !step->sql ? " [engine" : " [target");
    if (step->action == DV_ACTION_WRITE || step->action == DV_ACTION_HAND_OVER) {
        g_autofree char *into = dv_redact(step->into);
        g_string_append_printf(text, ", into %s", into);
    }
    if (step->if_any)
        g_string_append_printf(text, ", if there are %s",
                               g_str_equal(step->if_any, "rejected") ? "rejects" : step->if_any);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static json_t *
plan_json(const DvTask *task, const DvPlan *plan, const GError *problem)
{
    g_autofree char *message = problem ? dv_redact(problem->message) : NULL;
    json_t *steps = json_array();

    for (guint i = 0; plan && i < plan->steps->len; i++) {
        const DvStep *step = &g_array_index(plan->steps, DvStep, i);
        g_autofree char *sql = step->sql ? dv_redact(step->sql) : NULL;
        g_autofree char *into = step->into ? dv_redact(step->into) : NULL;
        json_array_append_new(steps, json_pack("{ss ss ss? ss* ss*}", "name", step->name, "on",
                                               step->in_engine || !sql ? "engine" : "target", "sql", sql, "into", into,
                                               "if_any", step->if_any));
    }
    return json_pack("{ss ss ss ss? so ss*}", "name", task->mapping->name, "load", task->mapping->module->name, "route",
                     "stream", "path", plan ? plan->summary : NULL, "steps", steps, "error", message);
}

static void
on_plan(gpointer data, const DvTask *task, const DvPlan *plan, const GError *problem)
{
    Plans *self = data;

    self->failed |= problem != NULL;
    if (problem)
        dv_say("error: %s: %s", task->mapping->name, problem->message);
    if (self->mappings)
        json_array_append_new(self->mappings, plan_json(task, plan, problem));
    if (self->mappings || problem)
        return;

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "-- ==== %s: %s, route stream: %s\n", task->mapping->name, task->mapping->module->name,
                    plan->summary);
    for (guint i = 0; i < plan->steps->len; i++) {
        const DvStep *step = &g_array_index(plan->steps, DvStep, i);
        g_autofree char *title = heading(step);
        g_autofree char *sql = dv_redact(step->sql ? step->sql : "");
        g_string_append_printf(text, "\n-- %s\n%s%s", title, sql, step->sql ? ";\n" : "");
    }
    dv_print("%s", text->str);
}

DvExit
dv_command_plan(DvCall *call, GError **error)
{
    g_autoptr(GPtrArray) tasks = dv_call_select(call, error);
    json_auto_t *mappings = call->json ? json_array() : NULL;
    Plans plans = {mappings};

    if (!tasks || !dv_run_check(call->run, tasks, FALSE, error) ||
        !dv_run_plan(call->run, tasks, on_plan, &plans, error))
        return DV_EXIT_MISTAKE;
    if (mappings)
        dv_print_json_take(json_pack("{sO}", "mappings", mappings));
    return plans.failed ? DV_EXIT_FAILED : DV_EXIT_DONE;
}

static gboolean
show_failure(gpointer data, const char *file, gint64 line, const DvReject *reject, G_GNUC_UNUSED GError **error)
{
    g_autofree char *text = dv_reject_describe(file, line, reject);

    if (data)
        json_array_append_new(data, json_pack("{ss? ss? ss? ss?}", "column", reject->column, "rule", reject->rule,
                                              "reason", reject->reason, "row", reject->values));
    else
        dv_print("  %s", text);
    return TRUE;
}

static gboolean
check_stored_rows(const DvCall *call, const DvTask *task, json_t *mappings)
{
    g_autoptr(DvReport) report = dv_report_new(task);
    json_auto_t *failures = mappings ? json_array() : NULL;

    dv_run_check_data(call->run, report);
    if (report->error)
        dv_say("error: %s: %s", task->mapping->name, report->error);
    else if (!mappings)
        dv_print("%s  %s  %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " rows fail a check", task->mapping->name,
                 report->status == DV_STATUS_OK ? "ok" : "FAILED", report->counts.rejected, report->counts.read);
    if (report->rejects)
        dv_rejects_each(report->rejects, mappings ? G_MAXINT64 : SHOWN_FAILURES, show_failure, failures, NULL);
    if (mappings)
        json_array_append_new(
            mappings, json_pack("{ss ss sI sI sO ss*}", "name", task->mapping->name, "status",
                                dv_status_name(report->status), "read", (json_int_t)report->counts.read, "rejected",
                                (json_int_t)report->counts.rejected, "rejects", failures, "error", report->error));
    return report->status == DV_STATUS_OK;
}

static DvExit
check_data(const DvCall *call, const GPtrArray *tasks)
{
    json_auto_t *mappings = call->json ? json_array() : NULL;
    gboolean ok = TRUE;

    for (guint i = 0; i < tasks->len && !g_cancellable_is_cancelled(call->cancellable); i++) {
        const DvTask *task = tasks->pdata[i];
        if (task->mapping->checks->len && !task->mapping->to_file)
            ok &= check_stored_rows(call, task, mappings);
    }
    ok &= !g_cancellable_is_cancelled(call->cancellable);
    if (mappings)
        dv_print_json_take(json_pack("{ss sO}", "status", ok ? "ok" : "failed", "mappings", mappings));
    return ok ? DV_EXIT_DONE : DV_EXIT_FAILED;
}

static void
print_mistakes_as_json(const GError *mistakes)
{
    g_autofree char *text = dv_redact(mistakes ? mistakes->message : "");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *list = json_array();

    for (GStrv line = lines; *line; line++)
        json_array_append_new(list, json_string(*line));
    dv_print_json_take(json_pack("{ss so}", "status", mistakes ? "failed" : "ok", "mistakes", list));
}

DvExit
dv_command_check(DvCall *call, GError **error)
{
    g_autoptr(GPtrArray) tasks = dv_call_select(call, error);
    gboolean ok = tasks && dv_run_check(call->run, tasks, TRUE, error);

    if (ok && call->data)
        return check_data(call, tasks);
    if (call->json)
        print_mistakes_as_json(*error);
    else if (ok)
        dv_print("no mistakes in %u %s", tasks->len, tasks->len == 1 ? "mapping" : "mappings");
    return ok ? DV_EXIT_DONE : DV_EXIT_MISTAKE;
}
