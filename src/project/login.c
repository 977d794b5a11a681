#include "project/login.h"

#include <string.h>

static char *
run_command(const DvConnection *self, GError **error)
{
    g_autofree char *output = NULL;
    int status = 0;

    /* It keeps the terminal, on which a password manager may have to ask. */
    if (!g_spawn_sync(self->folder, self->password_command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                      NULL, NULL, &output, NULL, &status, error) ||
        !g_spawn_check_wait_status(status, error))
        return NULL;
    return g_steal_pointer(&output);
}

static gboolean
fetch_password(DvConnection *self, GError **error)
{
    const char *key = self->password_file ? "password_file" : "password_command";
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = NULL;

    if (self->password_file)
        g_file_get_contents(self->password_file, &text, NULL, &failure);
    else
        text = run_command(self, &failure);
    if (!text)
        return dv_fail_at(error, self->place, "the `%s` of the connection \"%s\" gave no password: %s", key,
                          self->endpoint.name, failure->message);

    char *password = text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0);
    password[strcspn(password, "\r\n")] = '\0';
    if (!*password)
        return dv_fail_at(error, self->place, "the `%s` of the connection \"%s\" gave no password on its first line",
                          key, self->endpoint.name);
    dv_secret_add(password);
    self->endpoint.password = (char *)g_intern_string(password);
    return TRUE;
}

const DvEndpoint *
dv_connection_endpoint(const DvConnection *self, GError **error)
{
    static GMutex lock;

    if (self->problem) {
        dv_fail_at(error, self->place, "the connection \"%s\" cannot be used: %s", self->endpoint.name, self->problem);
        return NULL;
    }
    if (!self->password_file && !self->password_command)
        return &self->endpoint;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return self->endpoint.password || fetch_password((DvConnection *)self, error) ? &self->endpoint : NULL;
}

static gboolean
prepare_remote(const DvRemote *remote, GError **error)
{
    DvServer *self = (DvServer *)remote;
    const DvEndpoint *endpoint = dv_connection_endpoint(&self->login, error);

    if (endpoint)
        g_atomic_pointer_compare_and_exchange(&self->remote.password, NULL, endpoint->password);
    return endpoint != NULL;
}

void
dv_server_init(DvServer *self)
{
    self->remote.prepare = prepare_remote;
    self->remote.url = self->login.endpoint.url;
    self->remote.password = self->login.endpoint.password;
}
