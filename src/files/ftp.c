/* FTP as a store. A path starts at the folder in which the user logs in, or with two slashes at the server's root. */
#include "files/transfer.h"

#include <stdlib.h>

#define MAX_LISTING_BYTES (1U << 30)

typedef struct curl_slist Commands;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commands, curl_slist_free_all)

typedef struct {
    const char *name;
    gboolean is_listed;
} Sought;

static size_t
note_reply(char *line, size_t one G_GNUC_UNUSED, size_t length, void *data)
{
    DvTransfer *transfer = data;

    /* After a failure libcurl may say goodbye, and the answer to that explains nothing. */
    if (length > 3 && g_ascii_isdigit(*line) && line[3] == ' ' && strncmp(line, "221", 3) != 0) {
        g_snprintf(transfer->last_reply, sizeof transfer->last_reply, "%.*s", (int)length, line);
        g_strchomp(transfer->last_reply);
    }
    return length;
}

static const char *
last_reply(DvStore *store)
{
    return ((DvTransfer *)((DvHost *)store)->connection)->last_reply;
}

static CURL *
begin(DvStore *store, const char *path)
{
    DvHost *host = (DvHost *)store;
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    CURL *curl = dv_transfer_begin(host, host->protocol == &dv_ftps ? "ftps" : "ftp", escaped);

    curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)(host->protocol == &dv_ftp ? CURLUSESSL_NONE : CURLUSESSL_ALL));
    /* With TLS 1.3, libcurl 7.88 closes an upload before it has read the session tickets, which resets the connection
     * and cuts off about every second file. */
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)(CURL_SSLVERSION_TLSv1_2 | CURL_SSLVERSION_MAX_TLSv1_2));
    curl_easy_setopt(curl, CURLOPT_FTP_FILEMETHOD, (long)CURLFTPMETHOD_SINGLECWD);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* An HTTP proxy would turn listings into web pages. */
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, note_reply);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, host->connection);
    return curl;
}

static CURL *
begin_in_folder(DvStore *store, const char *folder)
{
    g_autofree char *path = g_strconcat(folder, g_str_has_suffix(folder, "/") ? "" : "/", NULL);

    return begin(store, path);
}

/* FTP has no quoting: a line break in a name would start another command. */
static gboolean
check_name(DvStore *store, const char *path, GError **error)
{
    for (const char *at = path; *at; at++)
        if (g_ascii_iscntrl(*at))
            return dv_store_fail(store, DV_ERROR_INPUT, "use", path,
                                 "FTP cannot name a file with a line break or other control character", error);
    return TRUE;
}

static gboolean
check(DvStore *store, CURLcode code, const char *action, const char *path, GError **error)
{
    return dv_transfer_check((DvHost *)store, code, action, path, error);
}

static size_t
add_to_listing(char *bytes, size_t one G_GNUC_UNUSED, size_t length, void *data)
{
    GString *listing = g_string_append_len(data, bytes, (gssize)length);

    return listing->len < MAX_LISTING_BYTES ? length : 0;
}

static CURLcode
request_listing(DvStore *store, const char *folder, const char *command, GString *listing)
{
    CURL *curl = begin_in_folder(store, folder);

    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, command);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, add_to_listing);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, listing);
    return dv_transfer_run((DvHost *)store);
}

/* Returns: the seconds of 20240331020000, which is in UTC; or 0. */
static gint64
parse_time(const char *text)
{
    struct tm parts = {0};

    return strptime(text, "%Y%m%d%H%M%S", &parts) ? timegm(&parts) : 0;
}

/* @line: "type=file;size=3;modify=20240331020000; a.csv" */
static void
report_facts(char *line, DvEntryFunc each, gpointer data)
{
    char *name = strchr(line, ' ');
    const char *type = "";
    gint64 size = -1;
    gint64 modified = 0;

    if (!name)
        return;
    *name++ = '\0';
    for (char *fact; (fact = strsep(&line, ";"));) {
        const char *key = strsep(&fact, "=");

        if (fact && !g_ascii_strcasecmp(key, "type"))
            type = fact;
        else if (fact && !g_ascii_strcasecmp(key, "size"))
            size = g_ascii_strtoll(fact, NULL, 10);
        else if (fact && !g_ascii_strcasecmp(key, "modify"))
            modified = parse_time(fact);
    }

    DvEntry file = dv_remote_file_entry(size, modified);
    if (!g_ascii_strcasecmp(type, "file"))
        each(data, name, &file);
    else if (!g_ascii_strcasecmp(type, "dir"))
        each(data, name, &(DvEntry){.kind = DV_ENTRY_FOLDER});
    else if (g_ascii_strcasecmp(type, "cdir") && g_ascii_strcasecmp(type, "pdir"))
        each(data, name, NULL);
}

static void
report_listing(char *listing, gboolean has_facts, DvEntryFunc each, gpointer data)
{
    for (char *line; (line = strsep(&listing, "\r\n"));) {
        const char *slash = strrchr(line, '/');

        if (has_facts)
            report_facts(line, each, data);
        else if (*line)
            each(data, slash ? slash + 1 : line, NULL);
    }
}

static void
seek_name(gpointer data, const char *name, const DvEntry *entry)
{
    Sought *sought = data;

    sought->is_listed |= g_str_equal(name, sought->name) && (!entry || entry->kind == DV_ENTRY_FOLDER);
}

/* Servers refuse an absent folder and a forbidden one with the same code. The folder above tells which it is. */
static gboolean
check_absent(DvStore *store, const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *reason = g_strconcat("the server says: ", last_reply(store), NULL);
    Sought sought = {name, g_str_equal(parent, folder) || *last_reply(store) == '4'};

    if (!sought.is_listed && !store->ops->list(store, parent, *name == '.', seek_name, &sought, error))
        return FALSE;
    return !sought.is_listed || dv_store_fail(store, DV_ERROR_INPUT, "list the folder", folder, reason, error);
}

static gboolean
list_folder(DvStore *store, const char *folder, gboolean hidden, DvEntryFunc each, gpointer data, GError **error)
{
    g_autoptr(GString) listing = g_string_new(NULL);

    if (!check_name(store, folder, error))
        return FALSE;

    DvTransfer *transfer = ((DvHost *)store)->connection;
    CURLcode code = transfer->lacks_facts ? CURLE_OK : request_listing(store, folder, "MLSD", listing);
    transfer->lacks_facts |= code == CURLE_FTP_COULDNT_RETR_FILE && g_str_has_prefix(last_reply(store), "50");
    if (transfer->lacks_facts)
        code = request_listing(store, folder, hidden ? "NLST -a" : "NLST", g_string_truncate(listing, 0));
    if (code == CURLE_REMOTE_ACCESS_DENIED)
        return check_absent(store, folder, error);
    /* vsftpd reports success for a folder that it cannot read. */
    if (code == CURLE_OK && strstr(last_reply(store), "failed to open"))
        return dv_store_fail(store, DV_ERROR_INPUT, "list the folder", folder, last_reply(store), error);
    if (!check(store, code, "list the folder", folder, error))
        return FALSE;
    report_listing(listing->str, !transfer->lacks_facts, each, data);
    return TRUE;
}

static CURLcode
ask_without_transfer(DvStore *store, CURL *curl)
{
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_FILETIME, 1L);
    return dv_transfer_run((DvHost *)store);
}

/* libcurl reports success for any name when the server knows neither command. */
static gboolean
describe_file(DvStore *store, const char *path, DvEntry *entry, GError **error)
{
    DvHost *host = (DvHost *)store;
    curl_off_t size = -1;

    curl_easy_getinfo(((DvTransfer *)host->connection)->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    *entry = dv_transfer_entry(host);
    return size >= 0 || entry->modified ||
           dv_store_fail(store, DV_ERROR_INPUT, "look for", path, "the server answers neither SIZE nor MDTM", error);
}

static gboolean
look_at(DvStore *store, const char *path, DvEntry *entry, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    *entry = (DvEntry){.kind = DV_ENTRY_ABSENT};
    if (!check_name(store, path, error))
        return FALSE;

    CURLcode code =
        g_str_has_suffix(path, "/") ? CURLE_REMOTE_FILE_NOT_FOUND : ask_without_transfer(store, begin(store, path));
    if (code == CURLE_OK)
        return describe_file(store, path, entry, error);
    if (code == CURLE_REMOTE_ACCESS_DENIED)
        return check_absent(store, parent, error);
    if (code != CURLE_REMOTE_FILE_NOT_FOUND)
        return check(store, code, "read", path, error);

    code = ask_without_transfer(store, begin_in_folder(store, path));
    if (code == CURLE_OK)
        entry->kind = DV_ENTRY_FOLDER;
    return code == CURLE_REMOTE_ACCESS_DENIED || check(store, code, "read", path, error);
}

static gboolean
get_file(DvStore *store, const char *path, int fd, GError **error)
{
    begin(store, path);
    dv_transfer_to_file((DvHost *)store, fd);
    return check_name(store, path, error) && check(store, dv_transfer_run((DvHost *)store), "read", path, error);
}

static gboolean
put_file(DvStore *store, const char *path, int fd, gint64 size, GError **error)
{
    begin(store, path);
    dv_transfer_from_file((DvHost *)store, fd, size);
    return check_name(store, path, error) && check(store, dv_transfer_run((DvHost *)store), "write", path, error);
}

static Commands *
add_command(Commands *commands, const char *verb, const char *path)
{
    g_autofree char *line = g_strconcat(verb, " ", path + 1, NULL);

    return curl_slist_append(commands, line);
}

/* They are sent after the request, by when libcurl has returned to the first folder. */
static CURLcode
send_commands_take(DvStore *store, Commands *commands)
{
    g_autoptr(Commands) owned = commands;
    CURL *curl = begin(store, "/");

    curl_easy_setopt(curl, CURLOPT_POSTQUOTE, owned);
    return ask_without_transfer(store, curl);
}

static gboolean
make_folder(DvStore *store, const char *path, GError **error)
{
    return check_name(store, path, error) &&
           check(store, send_commands_take(store, add_command(NULL, "MKD", path)), "make the folder", path, error);
}

static gboolean
rename_file(DvStore *store, const char *from, const char *to, GError **error)
{
    return check_name(store, from, error) && check_name(store, to, error) &&
           check(store, send_commands_take(store, add_command(add_command(NULL, "RNFR", from), "RNTO", to)),
                 "move a file to", to, error);
}

static gboolean
remove_file(DvStore *store, const char *path, GError **error)
{
    return check_name(store, path, error) &&
           check(store, send_commands_take(store, add_command(NULL, "DELE", path)), "remove", path, error);
}

static const DvStoreOps ops = {
    .list = list_folder,
    .stat = look_at,
    .get = get_file,
    .put = put_file,
    .make_folder = make_folder,
    .rename = rename_file,
    .remove = remove_file,
    .name = dv_host_name,
    .close = dv_host_close,
};

const DvProtocol dv_ftp = {"ftp", 21, FALSE, &ops, dv_transfer_connect, dv_transfer_disconnect};
const DvProtocol dv_ftpes = {"ftpes", 21, FALSE, &ops, dv_transfer_connect, dv_transfer_disconnect};
const DvProtocol dv_ftps = {"ftps", 990, FALSE, &ops, dv_transfer_connect, dv_transfer_disconnect};
