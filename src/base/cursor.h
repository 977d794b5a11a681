/* Reading a text that has no NUL after it, piece by piece. Private to the base layer. */
#pragma once
#include <glib.h>
#include <string.h>

#define DV_NO_BREAK_SPACE "\xC2\xA0"

typedef struct {
    const char *at;
    const char *end;
} DvCursor;

static inline gboolean
dv_is_digit(char letter)
{
    return (guchar)(letter - '0') < 10;
}

static inline gsize
dv_cursor_left(const DvCursor *self)
{
    return (gsize)(self->end - self->at);
}

/* Returns: the next byte, or 0 at the end. */
static inline char
dv_cursor_peek(const DvCursor *self)
{
    return self->at < self->end ? *self->at : 0;
}

static inline gboolean
dv_cursor_take(DvCursor *self, char letter)
{
    if (self->at == self->end || *self->at != letter)
        return FALSE;
    self->at++;
    return TRUE;
}

/* Takes @text, in any letter case, if it comes next. */
static inline gboolean
dv_cursor_take_text(DvCursor *self, const char *text)
{
    const char *at = self->at;

    for (; *text; text++, at++)
        if (at == self->end || (*at != *text && !(g_ascii_isalpha(*text) && (*at ^ *text) == 'a' - 'A')))
            return FALSE;
    self->at = at;
    return TRUE;
}

/* Whether all that is left is @text, in any letter case. */
static inline gboolean
dv_cursor_is(DvCursor self, const char *text)
{
    return dv_cursor_take_text(&self, text) && self.at == self.end;
}

/* Takes all the letters that come next. */
static inline DvCursor
dv_cursor_take_word(DvCursor *self)
{
    const char *start = self->at;

    while (g_ascii_isalpha(dv_cursor_peek(self)))
        self->at++;
    return (DvCursor){start, self->at};
}

/* Takes a sign, if there is one. Returns: whether it is a minus, which may be Unicode's. */
static inline gboolean
dv_cursor_take_minus(DvCursor *self)
{
    return !dv_cursor_take(self, '+') && (dv_cursor_take(self, '-') || dv_cursor_take_text(self, "−"));
}

/* Takes up to @most digits, 18 at most. Returns: how many. */
static inline int
dv_cursor_take_digits(DvCursor *self, int most, gint64 *value)
{
    int count = 0;

    for (*value = 0; count < most && dv_is_digit(dv_cursor_peek(self)); count++)
        *value = *value * 10 + (*self->at++ - '0');
    return count;
}

/* Takes one space of any width. Programs put the narrow ones between thousands and before AM and PM. */
static inline gboolean
dv_cursor_take_space(DvCursor *self)
{
    if ((guchar)dv_cursor_peek(self) < 0x80)
        return dv_cursor_take(self, ' ');
    return dv_cursor_take_text(self, DV_NO_BREAK_SPACE) || dv_cursor_take_text(self, "\u202F") ||
           dv_cursor_take_text(self, "\u2009");
}

/* Returns: whether there were any. */
static inline gboolean
dv_cursor_skip_spaces(DvCursor *self)
{
    const char *start = self->at;

    while (dv_cursor_take_space(self))
        continue;
    return self->at > start;
}

/* Returns: a cursor on @text without the white space around it. */
static inline DvCursor
dv_cursor_trimmed(const char *text, gsize length)
{
    DvCursor self = {text, text + length};

    for (dv_cursor_skip_spaces(&self); g_ascii_isspace(dv_cursor_peek(&self)); dv_cursor_skip_spaces(&self))
        self.at++;
    while (self.at < self.end) {
        if (g_ascii_isspace(self.end[-1]))
            self.end--;
        else if (dv_cursor_left(&self) >= 2 && memcmp(self.end - 2, DV_NO_BREAK_SPACE, 2) == 0)
            self.end -= 2;
        else
            break;
    }
    return self;
}
