/* Dates and times by a format of strftime's letters. The C library's own functions depend on the locale, know no
 * fractions, and let 31 February pass. */
#include "base/digits.h"
#include "base/error.h"
#include "base/moment.h"

#define NUMBER_LETTERS "YymdejHIMSf"
#define DATE_LETTERS "YymbBhdejaA"
#define KNOWN_LETTERS DATE_LETTERS "HIMSfpzZ"
#define FIRST_SHORT_YEAR 1969 /* As POSIX has it. */

/* Walks through a format, with %F and the like spelled out. */
typedef struct {
    const char *at;
    const char *resume; /* (nullable): where the format goes on after such an abbreviation. */
    char letter;        /* Of the directive just passed, or 0 for a literal. */
    char literal;
    char flag; /* '-' for no padding, ':' for a colon in an offset, or 0. */
} Walk;

/* What only makes sense once the whole text has been read. */
typedef struct {
    gint64 day_of_year;
    gboolean twelve_hours;
    gboolean afternoon;
} Pending;

static const char *
spell_out(char letter)
{
    switch (letter) {
    case 'F':
        return "%Y-%m-%d";
    case 'D':
        return "%m/%d/%y";
    case 'T':
        return "%H:%M:%S";
    case 'R':
        return "%H:%M";
    default:
        return NULL;
    }
}

static gboolean
walk_next(Walk *self)
{
    if (!*self->at && self->resume)
        self->at = g_steal_pointer(&self->resume);
    if (!*self->at)
        return FALSE;
    self->literal = *self->at++;
    self->letter = 0;
    if (self->literal != '%' || *self->at == '%') {
        self->at += self->literal == '%';
        return TRUE;
    }
    self->flag = *self->at == '-' || *self->at == ':' ? *self->at++ : 0;
    self->letter = *self->at ? *self->at++ : '%';

    const char *longer = spell_out(self->letter);
    if (!longer)
        return TRUE;
    self->resume = self->at;
    self->at = longer;
    return walk_next(self);
}

static gboolean
has_any(const GString *letters, const char *sought)
{
    return strpbrk(letters->str, sought) != NULL;
}

static gboolean
has_twice(const GString *letters)
{
    static const char *const meanings[] = {"Yy", "mbBhj", "dej", "HI", "M", "S", "f", "p", "aA"};

    for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++) {
        const char *first = strpbrk(letters->str, meanings[i]);
        if (first && strpbrk(first + 1, meanings[i]))
            return TRUE;
    }
    return FALSE;
}

static const char *
find_mistake(const DvType *type, const GString *letters)
{
    if (strspn(letters->str, KNOWN_LETTERS) < letters->len)
        return "the letters after % are Y y m b B d e j a A H I M S f p z Z F T R and D";
    if (!letters->len)
        return "write it with strftime's letters, such as \"%d.%m.%Y %H:%M:%S\"";
    if (has_twice(letters))
        return "it names one part twice; %m is the month and %M the minute";
    if (type->kind == DV_TYPE_TIME && (has_any(letters, DATE_LETTERS) || !has_any(letters, "HI")))
        return "a time needs an hour (%H) and has no date";
    if (type->kind != DV_TYPE_TIME && !has_any(letters, "Yy"))
        return "it lacks the year (%Y)";
    if (has_any(letters, "de") && !has_any(letters, "mbBh"))
        return "it has a day but no month (%m)";
    if (has_any(letters, "M") && !has_any(letters, "HI"))
        return "it has minutes (%M) but no hour; the month is %m";
    if (has_any(letters, "I") != has_any(letters, "p"))
        return "%I and %p (AM or PM) go together; %H is the hour from 0 to 23";
    if (has_any(letters, "zZ") && type->kind != DV_TYPE_TIMESTAMPTZ)
        return "only a timestamptz keeps an offset";
    return NULL;
}

gboolean
dv_parse_check_format(const DvType *type, const char *format, GError **error)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    const char *mistake = "only dates, times and timestamps have one";

    for (Walk walk = {format}; walk_next(&walk);)
        if (walk.letter)
            g_string_append_c(letters, walk.letter);
    if (dv_type_is_moment(type))
        mistake = find_mistake(type, letters);
    return !mistake ||
           dv_fail(error, DV_ERROR_USAGE, "\"%s\" is no format for the type %s: %s", format, type->name, mistake);
}

static gboolean
is_number(const Walk *walk)
{
    return walk->letter && strchr(NUMBER_LETTERS, walk->letter);
}

/* @packed: another number touches this one, so only its full width shows where it ends. */
static gboolean
take_number(DvMoment *self, Pending *pending, DvCursor *text, char letter, gboolean packed)
{
    int width = letter == 'Y' ? 4 : 2 + (letter == 'j');
    gint64 value;
    int digits = dv_cursor_take_digits(text, width, &value);

    if (digits < (packed || letter == 'Y' || letter == 'y' ? width : 1))
        return FALSE;
    switch (letter) {
    case 'Y':
        self->date.year = value;
        break;
    case 'y':
        self->date.year = FIRST_SHORT_YEAR + (value + 100 - FIRST_SHORT_YEAR % 100) % 100;
        break;
    case 'm':
        self->date.month = (guint)value;
        break;
    case 'j':
        pending->day_of_year = value;
        return value > 0;
    case 'H':
    case 'I':
        self->hour = value;
        break;
    case 'M':
        self->minute = value;
        break;
    case 'S':
        self->second = value;
        break;
    default:
        self->date.day = (guint)value;
    }
    return TRUE;
}

static gboolean
take_piece(DvMoment *self, Pending *pending, DvCursor *text, const Walk *walk, gboolean after_number)
{
    switch (walk->letter) {
    case 0:
        if (walk->literal != ' ')
            return dv_cursor_take(text, walk->literal);
        return dv_cursor_skip_spaces(text) || !after_number || text->at == text->end;
    case 'b':
    case 'B':
    case 'h':
        self->date.month = (guint)dv_take_name(text, dv_month_names);
        return self->date.month != 0;
    case 'a':
    case 'A':
        self->weekday = dv_take_name(text, dv_weekday_names);
        return self->weekday != 0;
    case 'f':
        return dv_moment_take_fraction(self, text);
    case 'p':
        pending->twelve_hours = TRUE;
        return dv_take_half_of_day(text, &pending->afternoon);
    case 'z':
    case 'Z':
        return dv_moment_take_offset(self, text);
    default: {
        Walk ahead = *walk;
        gboolean padded_with_space = walk->letter == 'e' && dv_cursor_take(text, ' ');
        gboolean packed = after_number || (walk_next(&ahead) && is_number(&ahead));
        return take_number(self, pending, text, walk->letter, packed && !padded_with_space);
    }
    }
}

DvFault
dv_moment_read_format(DvMoment *self, DvCursor text, const char *format)
{
    const char *start = text.at;
    Pending pending = {0};

    if (dv_moment_read_infinity(self, text))
        return DV_FAULT_NONE;
    self->date = (DvCivilDate){1, 1, 1};
    for (Walk walk = {format}; walk_next(&walk);)
        if (!take_piece(self, &pending, &text, &walk, text.at > start && dv_is_digit(text.at[-1])))
            return DV_FAULT_SYNTAX;
    if (text.at < text.end)
        return DV_FAULT_SYNTAX;
    if (pending.twelve_hours && !dv_moment_set_half_of_day(self, pending.afternoon))
        return DV_FAULT_NO_SUCH_TIME;

    gint64 year = self->date.year;
    if (pending.day_of_year)
        self->date = dv_civil_from_days(dv_civil_to_days(self->date) + pending.day_of_year - 1);
    return year && self->date.year == year ? DV_FAULT_NONE : DV_FAULT_NO_SUCH_DAY;
}

static char *
write_number(char *to, const Walk *walk, gint64 value, int width)
{
    int digits = dv_count_digits((guint64)value);

    return dv_write_digits(to, (guint64)value, walk->flag == '-' ? digits : MAX(digits, width));
}

static char *
write_offset(char *to, int offset, gboolean colons)
{
    guint seconds = (guint)ABS(offset);

    *to++ = offset < 0 ? '-' : '+';
    to = dv_write_pair(to, seconds / 3600);
    to = dv_write_pair(dv_write_text(to, colons ? ":" : ""), seconds / 60 % 60);
    return seconds % 60 ? dv_write_pair(dv_write_text(to, colons ? ":" : ""), seconds % 60) : to;
}

static char *
write_piece(char *to, const DvMoment *self, const Walk *walk)
{
    DvCivilDate date = self->date;

    switch (walk->letter) {
    case 'Y':
        return write_number(to, walk, date.year, 4);
    case 'y':
        return write_number(to, walk, ABS(date.year) % 100, 2);
    case 'm':
        return write_number(to, walk, date.month, 2);
    case 'b':
    case 'h':
        return mempcpy(to, dv_month_names[date.month - 1], 3);
    case 'B':
        return dv_write_text(to, dv_month_names[date.month - 1]);
    case 'd':
        return write_number(to, walk, date.day, 2);
    case 'e':
        return write_number(dv_write_text(to, date.day < 10 && !walk->flag ? " " : ""), walk, date.day, 1);
    case 'j':
        return write_number(to, walk, dv_civil_to_days(date) - dv_civil_to_days((DvCivilDate){date.year, 1, 1}) + 1, 3);
    case 'a':
        return mempcpy(to, dv_weekday_names[dv_weekday(dv_civil_to_days(date)) - 1], 3);
    case 'A':
        return dv_write_text(to, dv_weekday_names[dv_weekday(dv_civil_to_days(date)) - 1]);
    case 'H':
        return write_number(to, walk, self->hour, 2);
    case 'I':
        return write_number(to, walk, (self->hour + 11) % 12 + 1, 2);
    case 'M':
        return write_number(to, walk, self->minute, 2);
    case 'S':
        return write_number(to, walk, self->second, 2);
    case 'f':
        return dv_write_digits(to, (guint64)self->microsecond, DV_FRACTION_DIGITS);
    case 'p':
        return dv_write_text(to, self->hour < 12 ? "AM" : "PM");
    case 'Z':
        return self->offset ? write_offset(to, self->offset, TRUE) : dv_write_text(to, "UTC");
    case 'z':
        return write_offset(to, self->offset, walk->flag == ':');
    default:
        *to = walk->literal;
        return to + 1;
    }
}

void
dv_moment_write_format(const DvMoment *self, const char *format, GString *out)
{
    char piece[32];

    for (Walk walk = {format}; walk_next(&walk);)
        g_string_append_len(out, piece, write_piece(piece, self, &walk) - piece);
}
