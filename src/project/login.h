/* Passwords that are fetched when a connection is first used. */
#pragma once
#include "project/model.h"

/* A file server, whose URL, password and problem are kept as a database's are. */
typedef struct {
    DvRemote remote;
    DvConnection login;
} DvServer;

/* Makes the remote follow the login. */
void dv_server_init(DvServer *self);
