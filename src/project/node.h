/* A YAML document as a tree that remembers its places. Scalars stay text: the key that takes one says what it means. */
#pragma once
#include "project/mistakes.h"
#include "project/pool.h"

typedef enum { DV_NODE_SCALAR, DV_NODE_LIST, DV_NODE_MAP } DvNodeKind;

typedef struct DvNode DvNode;

/* An alias is the very node of its anchor. Merge keys (<<) have been worked in. */
struct DvNode {
    DvNodeKind kind;
    DvPlace place;
    char *text;         /* SCALAR */
    DvPlace text_place; /* SCALAR: of its first letter, past any quote or | line. */
    gboolean plain;     /* SCALAR: written without quotes. */
    GPtrArray *items;   /* LIST, MAP: DvNode */
    GPtrArray *keys;    /* MAP: a scalar DvNode for each item. */
    gsize weight;       /* Roughly its bytes, were every alias written out. */
    guint height;
};

/* Returns: the document in @text, which is UTF-8; a null scalar if there is none; NULL after a mistake that leaves its
 * meaning in doubt. */
const DvNode *dv_node_parse(DvPool *pool, DvMistakes *mistakes, const char *file, const char *text);

DvNode *dv_node_new(DvPool *pool, DvNodeKind kind, DvPlace place);
DvNode *dv_node_new_text(DvPool *pool, const char *text, DvPlace place);

/* @key is NULL for a list. */
void dv_node_add(DvNode *self, const DvNode *key, const DvNode *item);

/* Whether it is an unquoted null or ~, or was left out. */
gboolean dv_node_is_null(const DvNode *self);

/* Returns: the value of a map's @key, or NULL. */
const DvNode *dv_node_get(const DvNode *self, const char *key);

/* These two see anything but a list as a list of one. */
guint dv_node_count(const DvNode *self);
const DvNode *dv_node_item(const DvNode *self, guint index);
