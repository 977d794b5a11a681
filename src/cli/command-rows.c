/* The commands that print rows: preview, sql, files and runs. */
#include "cli/cli.h"

DvExit
dv_command_preview(DvCall *call, GError **error)
{
    const DvTask *task = dv_call_task(call, error);
    DvPrinter *printer = dv_printer_new(call->json, FALSE);
    DvRowOutput output = dv_printer_output(printer);

    return dv_printer_finish_take(printer, task && dv_run_preview(call->run, task, call->limit, &output, error));
}

DvExit
dv_command_sql(DvCall *call, GError **error)
{
    const char *connection = call->arguments[1] ? call->arguments[0] : NULL;
    DvPrinter *printer = dv_printer_new(call->json, FALSE);
    DvRowOutput output = dv_printer_output(printer);

    return dv_printer_finish_take(
        printer, dv_call_open(call, error) &&
                     dv_run_sql(call->run, connection, call->arguments[connection != NULL], &output, error));
}

static DvExit
forget_files(const DvCall *call, const DvTask *task, GError **error)
{
    gint64 count = 0;

    if (!dv_run_forget_files(call->run, task, call->forget, &count, error))
        return DV_EXIT_FAILED;
    if (call->json)
        dv_print_json_take(json_pack("{sI}", "forgotten", (json_int_t)count));
    else
        dv_print("forgot %" G_GINT64_FORMAT " %s; no row was deleted", count, count == 1 ? "file" : "files");
    return DV_EXIT_DONE;
}

DvExit
dv_command_files(DvCall *call, GError **error)
{
    const DvTask *task = dv_call_task(call, error);

    if (task && call->forget)
        return forget_files(call, task, error);

    DvPrinter *printer = dv_printer_new(call->json, TRUE);
    DvRowOutput output = dv_printer_output(printer);
    return dv_printer_finish_take(printer, task && dv_run_list_files(call->run, task, &output, error));
}

static gboolean
list_log(DvCall *call, const DvRowOutput *output, GError **error)
{
    const char *number = call->arguments[0];
    gint64 run = 0;

    if (number ? !g_ascii_string_to_signed(number, 10, 1, G_MAXINT64, &run, NULL) : call->statements)
        return dv_fail(error, DV_ERROR_USAGE, "give the number of a run; `davit runs` lists them");

    g_autoptr(DvLog) log = dv_call_find_root(call, error) ? dv_log_open(call->root, TRUE, error) : NULL;
    if (!log || !run)
        return log && dv_log_list_runs(log, call->limit, output, error);
    return (call->statements ? dv_log_list_statements : dv_log_list_loads)(log, run, output, error);
}

DvExit
dv_command_runs(DvCall *call, GError **error)
{
    DvPrinter *printer = dv_printer_new(call->json, TRUE);
    DvRowOutput output = dv_printer_output(printer);

    return dv_printer_finish_take(printer, list_log(call, &output, error));
}
