/* The last leg of a written file: UTF-8 text -> its encoding -> gzip or zstd -> a descriptor. Private to this layer. */
#pragma once
#include "base/error.h"

typedef struct DvOutput DvOutput;

/* @name: for messages, and its ending gives the compression. @encoding: (nullable: UTF-8) */
DvOutput *dv_output_new(int fd, const char *name, const char *encoding, GError **error);
void dv_output_free(DvOutput *self);

/* Takes whole letters. @lacking: (out): the letter in @text that the encoding lacks, where that is the failure; @error
 * is then left for the caller, who knows its place. */
gboolean dv_output_write(DvOutput *self, const char *text, gsize length, const char **lacking, GError **error);

gboolean dv_output_finish(DvOutput *self, GError **error);
