#include "files/survey.h"

#include "base/number.h"

typedef enum { DATES, NUMBERS, TOPICS } Topic;

/* What the values of one column say. */
typedef struct {
    DvGuess *guess; /* (nullable: it is off the topic, or the survey is over) */
    char decimal;   /* These two are filled in at the end, and a mark as soon as it is seen. */
    DvDateOrder order;
    gboolean has_marks; /* A comma, or two points. */
    gboolean has_doubt; /* A doubtful point. */
} Evidence;

typedef struct {
    DvFeed *feed; /* NULL once it is over. */
    guint readers;
    Evidence *columns;
} Survey;

struct DvSurveys {
    DvReadFiles read;
    const DvSought *sought;
    GMutex lock;
    GCond ended;
    GHashTable *surveys; /* By file and topic. The index after the last file stands for all. */
};

gboolean
dv_point_is_doubtful(const char *text, gsize length)
{
    while (length > 0 && !g_ascii_isdigit(text[length - 1]))
        length--;
    if (length < 5 || text[length - 4] != '.' || !g_ascii_isdigit(text[length - 3]) ||
        !g_ascii_isdigit(text[length - 2]))
        return FALSE;

    gsize point = length - 4;
    gsize start = point;
    while (start > 0 && g_ascii_isdigit(text[start - 1]))
        start--;
    return start < point && point - start <= 3 && text[start] != '0' && !memchr(text, ',', start) &&
           !memchr(text, '.', start);
}

static Topic
topic_of(const DvSought *sought, guint column)
{
    const DvType *type = dv_sought_type(sought, column);

    if (dv_type_is_number(type))
        return NUMBERS;
    return dv_type_is_dated(type) ? DATES : TOPICS;
}

static DvGuess *
guess_new(const DvSought *sought, guint column)
{
    DvSpelling declared = dv_sought_spelling(sought, column);

    return dv_guess_new(dv_sought_type(sought, column), &declared);
}

/* Once one mark is seen, only another can change anything; that keeps the survey of an ordinary file cheap. */
static void
weigh_number(Evidence *self, const char *text, gsize length)
{
    guint points = 0;
    guint commas = 0;

    for (gsize i = 0; i < length; i++) {
        points += text[i] == '.';
        commas += text[i] == ',';
    }
    self->has_marks = self->has_marks || commas > 0 || points > 1;
    if (points == 1 && commas == 0 && dv_point_is_doubtful(text, length)) {
        DvNumber number;
        self->has_doubt = self->has_doubt || dv_number_read_as(dv_cursor_trimmed(text, length), '.', NULL, &number);
    } else if ((points > 0 && (self->decimal != '.' || points + commas > 1)) ||
               (commas > 0 && (self->decimal != ',' || commas > 1))) {
        dv_guess_add(self->guess, text, length);
        self->decimal = dv_guess_spelling(self->guess).decimal;
    }
}

static void
weigh_rows(Evidence *self, const DvSought *sought, const DvRows *rows, guint column)
{
    gboolean is_number = topic_of(sought, column) == NUMBERS;
    int position = dv_rows_position(rows, column);

    for (const DvRecord *record = rows->first; record < rows->end; record++) {
        DvCell cell = dv_block_cell(rows->block, record, position);
        const char *text = dv_block_cell_text(rows->block, cell);

        /* JSON's own numbers say nothing about those in its strings. */
        if (record->problem || dv_cell_length(cell) == 0 ||
            (rows->header ? dv_cell_is_null(rows->block, cell, sought->layout->nulls) : !dv_cell_is_quoted(cell)))
            continue;
        if (is_number)
            weigh_number(self, text, dv_cell_length(cell));
        else
            dv_guess_add(self->guess, text, dv_cell_length(cell));
    }
}

static void
conclude(Evidence *self)
{
    if (!self->guess)
        return;

    DvSpelling spelling = dv_guess_spelling(self->guess);
    self->decimal = spelling.decimal;
    self->order = spelling.date_order;
    g_clear_pointer(&self->guess, dv_guess_free);
}

static Evidence *
evidence_new(const DvSought *sought, Topic topic)
{
    Evidence *columns = g_new0(Evidence, sought->columns->len);

    for (guint i = 0; i < sought->columns->len; i++)
        if (topic_of(sought, i) == topic)
            columns[i].guess = guess_new(sought, i);
    return columns;
}

static Evidence *
read_evidence(const DvSought *sought, DvFeed *feed, Topic topic)
{
    Evidence *columns = evidence_new(sought, topic);
    g_autoptr(DvFeedCursor) cursor = dv_feed_cursor_new(feed);
    const DvRows *rows = NULL;

    while (dv_feed_cursor_next(cursor, &rows, NULL) && rows)
        for (guint i = 0; i < sought->columns->len; i++)
            if (columns[i].guess)
                weigh_rows(&columns[i], sought, rows, i);
    return columns;
}

/* Called with the lock, which it lets go while it reads. */
static void
take_part(DvSurveys *self, Survey *survey, Topic topic)
{
    survey->readers++;
    g_mutex_unlock(&self->lock);
    g_autofree Evidence *found = read_evidence(self->sought, survey->feed, topic);
    g_mutex_lock(&self->lock);

    survey->readers--;
    for (guint i = 0; i < self->sought->columns->len; i++) {
        if (!found[i].guess)
            continue;
        dv_guess_merge(survey->columns[i].guess, found[i].guess);
        dv_guess_free(found[i].guess);
        survey->columns[i].has_marks |= found[i].has_marks;
        survey->columns[i].has_doubt |= found[i].has_doubt;
        if (survey->readers == 0)
            conclude(&survey->columns[i]);
    }
    if (survey->readers == 0) {
        g_clear_pointer(&survey->feed, dv_feed_free);
        g_cond_broadcast(&self->ended);
    }
}

/* Returns: the evidence of each column in one file, or in all if @file_index is past the last; or NULL with @error. */
static const Evidence *
survey_files(DvSurveys *self, guint file_index, Topic topic, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    guint file_count = self->read.files->len;
    gboolean all = file_index == file_count || file_count == 1;
    gpointer key = GUINT_TO_POINTER((all ? file_count : file_index) * TOPICS + topic);
    Survey *survey = g_hash_table_lookup(self->surveys, key);

    if (!survey) {
        survey = g_new0(Survey, 1);
        survey->feed =
            dv_feed_new_preview(&self->read, self->sought->columns, all ? 0 : file_index, all ? file_count : 1);
        survey->columns = evidence_new(self->sought, topic);
        g_hash_table_insert(self->surveys, key, survey);
    }
    if (survey->feed)
        take_part(self, survey, topic);
    while (survey->feed)
        g_cond_wait(&self->ended, &self->lock);
    return dv_keep_going(self->read.cancellable, error) ? survey->columns : NULL;
}

static void
survey_free(gpointer data)
{
    Survey *survey = data;

    g_free(survey->columns);
    g_free(survey);
}

DvSurveys *
dv_surveys_new(const DvReadFiles *read, const DvSought *sought)
{
    DvSurveys *self = g_new0(DvSurveys, 1);

    self->read = *read;
    self->read.bytes_read = NULL;
    self->read.on_bad_file = dv_feed_ignore_bad_file;
    self->sought = sought;
    self->surveys = g_hash_table_new_full(NULL, NULL, NULL, survey_free);
    g_mutex_init(&self->lock);
    g_cond_init(&self->ended);
    return self;
}

void
dv_surveys_free(DvSurveys *self)
{
    g_hash_table_unref(self->surveys);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->ended);
    g_free(self);
}

gboolean
dv_surveys_decide(DvSurveys *self, const DvRows *rows, guint column, DvSpelling *spelling, GError **error)
{
    Topic topic = topic_of(self->sought, column);

    if (topic == TOPICS)
        return TRUE;

    const Evidence *found = survey_files(self, rows->file_index, topic, error);
    if (found && !(topic == DATES ? found[column].order != DV_DATE_ORDER_UNKNOWN : found[column].decimal != 0))
        found = survey_files(self, self->read.files->len, topic, error);
    if (!found)
        return FALSE;
    if (topic == DATES)
        spelling->date_order = found[column].order;
    else if (found[column].decimal != DV_DECIMAL_MIXED || !found[column].has_doubt) /* It may have passed as a point. */
        spelling->decimal = found[column].decimal;
    return TRUE;
}

static gboolean
rows_show_point(const DvSought *sought, const DvRows *rows, guint column)
{
    Evidence evidence = {guess_new(sought, column)};

    weigh_rows(&evidence, sought, rows, column);
    conclude(&evidence);
    return evidence.decimal == '.';
}

static gboolean
any_has_mark(const DvSought *sought, const Evidence *columns, char mark)
{
    for (guint i = 0; i < sought->columns->len; i++)
        if (columns[i].decimal == mark)
            return TRUE;
    return FALSE;
}

/* Nobody writes 1 as 1.000 in such a column without a reason. */
static gboolean
lacks_three_places(const DvSought *sought, guint column)
{
    const DvType *type = dv_sought_type(sought, column);

    if (type->kind == DV_TYPE_REAL || type->kind == DV_TYPE_DOUBLE)
        return FALSE;
    return type->scale < 3 && (type->kind != DV_TYPE_LONG_DECIMAL || type->precision);
}

gboolean
dv_surveys_decide_point(DvSurveys *self, const DvRows *rows, guint column, DvSpelling *spelling, gboolean *settled,
                        GError **error)
{
    *settled = TRUE;
    if (rows_show_point(self->sought, rows, column))
        return TRUE;

    const Evidence *own = survey_files(self, rows->file_index, NUMBERS, error);
    if (!own)
        return FALSE;
    gboolean beside_commas = any_has_mark(self->sought, own, ',');
    gboolean is_plain = !rows->header || g_str_equal(rows->header->punctuation.delimiter, ",");
    spelling->decimal = own[column].decimal;
    if (spelling->decimal || (is_plain && !own[column].has_marks && !beside_commas))
        return TRUE;

    const Evidence *all = survey_files(self, self->read.files->len, NUMBERS, error);
    if (!all)
        return FALSE;
    spelling->decimal = all[column].decimal;
    gboolean is_suspect = all[column].has_marks || (!is_plain && lacks_three_places(self->sought, column) &&
                                                    !any_has_mark(self->sought, own, '.'));
    *settled = spelling->decimal == ',' || (!beside_commas && (spelling->decimal || !is_suspect));
    return TRUE;
}
