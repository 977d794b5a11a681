#include "files/sought.h"

#include "base/nearest.h"

void
dv_sought_init(DvSought *self, const DvLayout *layout, const GPtrArray *columns)
{
    guint count = columns ? columns->len : 0;

    *self = (DvSought){layout, columns, dv_names_new(), g_new0(const DvField *, count + 1)};
    for (guint i = 0; i < count; i++) {
        const DvColumn *column = columns->pdata[i];
        dv_names_add(self->names, column->name, strlen(column->name));
    }
    for (guint i = 0; layout->fields && i < layout->fields->len; i++) {
        const DvField *field = layout->fields->pdata[i];
        int column = dv_names_find(self->names, field->name, strlen(field->name));
        if (column >= 0)
            self->fields[column] = field;
    }
}

void
dv_sought_clear(DvSought *self)
{
    dv_names_free(self->names);
    g_free(self->fields);
}

const DvType *
dv_sought_type(const DvSought *self, guint column)
{
    return ((const DvColumn *)self->columns->pdata[column])->type;
}

gboolean
dv_sought_is_optional(const DvSought *self, guint column)
{
    return self->fields[column] && self->fields[column]->optional;
}

DvSpelling
dv_sought_spelling(const DvSought *self, guint column)
{
    DvSpelling spelling = dv_layout_spelling(self->layout);

    spelling.format = self->fields[column] ? self->fields[column]->format : NULL;
    return spelling;
}

char *
dv_sought_explain_absence(const DvSought *self, guint column, const DvNames *present)
{
    const char *name = dv_names_get(self->names, column);
    g_autoptr(GPtrArray) unclaimed = g_ptr_array_new();

    for (guint i = 0; i < dv_names_count(present); i++) {
        const char *other = dv_names_get(present, i);
        if (dv_names_find(self->names, other, strlen(other)) < 0)
            g_ptr_array_add(unclaimed, (char *)other);
    }
    g_ptr_array_add(unclaimed, NULL);

    const char *nearest = dv_nearest_word(name, (const char *const *)unclaimed->pdata);
    if (nearest)
        return g_strdup_printf("there is no column \"%s\"; the nearest is \"%s\". Correct the name, or declare the "
                               "column with `optional: true`",
                               name, nearest);
    if (self->fields[column])
        return g_strdup_printf("there is no column \"%s\"; if a file may lack it, declare it with `optional: true`",
                               name);
    return g_strdup_printf("there is no column \"%s\", which other files have; declare `columns`, and this one with "
                           "`optional: true`",
                           name);
}
