/* Drives the terminal through ncurses; see display.h. */
#include "output/screen/display.h"

#include "output/screen/rescue.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

/* The rest of a key's escape sequence arrives within this time, or it was the Escape key. */
#define ESCAPE_DELAY_MS 50
#define ESCAPE 0x1b
#define CONTROL(letter) ((letter)&0x1f)
#define DEFAULT_COLOUR (-1)
/* A terminal that claims more lines or columns is not believed. */
#define LARGEST_SIDE 2000

static const struct {
    attr_t attributes;
    short colour;
} looks[GCT_STYLES] = {
    [GCT_STYLE_PLAIN] = {A_NORMAL, DEFAULT_COLOUR},   [GCT_STYLE_FAINT] = {A_DIM, DEFAULT_COLOUR},
    [GCT_STYLE_STRONG] = {A_BOLD, DEFAULT_COLOUR},    [GCT_STYLE_KEY] = {A_BOLD, COLOR_CYAN},
    [GCT_STYLE_GOOD] = {A_BOLD, COLOR_GREEN},         [GCT_STYLE_WARNING] = {A_BOLD, COLOR_YELLOW},
    [GCT_STYLE_ALERT] = {A_BOLD, COLOR_RED},          [GCT_STYLE_HEAP] = {A_NORMAL, COLOR_CYAN},
    [GCT_STYLE_RESIDENT] = {A_NORMAL, COLOR_MAGENTA}, [GCT_STYLE_RATE] = {A_NORMAL, COLOR_GREEN},
};

static SCREEN *screen;
static bool uses_colour;
static volatile sig_atomic_t is_stop_asked;
static volatile sig_atomic_t was_continued;
static volatile sig_atomic_t was_resized;

static void note_signal(int number)
{
    if (number == SIGTSTP)
        is_stop_asked = true;
    else if (number == SIGCONT)
        was_continued = true;
    else
        was_resized = true;
}

static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
}

/* Loads the description of the terminal, without touching the terminal. */
static bool load_description(void)
{
    /* LINES and COLUMNS may be out of date, and ncurses would return to them after Ctrl-Z. */
    use_env(FALSE);
    use_tioctl(TRUE);
    int error = 0;
    return setupterm(NULL, STDOUT_FILENO, &error) == OK;
}

bool gct_display_is_possible(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !load_description())
        return false;
    bool places_cursor = cursor_address && clear_screen;
    del_curterm(cur_term);
    return places_cursor;
}

/* Appends a control sequence without its delays, which look like "$<5>". */
static void append_sequence(GString *out, const char *sequence)
{
    for (const char *at = sequence; at && *at; at++) {
        const char *delay_end = g_str_has_prefix(at, "$<") ? strchr(at, '>') : NULL;
        if (delay_end)
            at = delay_end;
        else
            g_string_append_c(out, *at);
    }
}

static void arm_rescue(void)
{
    g_autoptr(GString) leaving = g_string_new(NULL);
    append_sequence(leaving, exit_attribute_mode);
    append_sequence(leaving, enter_am_mode);
    append_sequence(leaving, keypad_local);
    append_sequence(leaving, cursor_normal);
    append_sequence(leaving, exit_ca_mode ? exit_ca_mode : clear_screen);
    gct_rescue_arm(leaving->str);
}

static void start_colours(void)
{
    uses_colour = has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short style = 1; uses_colour && style < GCT_STYLES; style++)
        init_pair(style, looks[style].colour, DEFAULT_COLOUR);
}

/* Terminals send these keys in several ways, of which their description lists only one. */
static void define_usual_keys(void)
{
    static const struct {
        const char *sequence;
        int key;
    } usual[] = {{"\033[A", KEY_UP},   {"\033[B", KEY_DOWN},   {"\033[C", KEY_RIGHT},
                 {"\033[D", KEY_LEFT}, {"\033[H", KEY_HOME},   {"\033[1~", KEY_HOME},
                 {"\033OH", KEY_HOME}, {"\033[F", KEY_END},    {"\033[4~", KEY_END},
                 {"\033OF", KEY_END},  {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE}};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (key_defined(usual[i].sequence) == 0)
            define_key(usual[i].sequence, usual[i].key);
}

/* A job in the background stops here. The modes that are read afterwards are then those that the
 * shell gives to a job, and not those of its own line editor. */
static void await_foreground(void)
{
    tcdrain(STDOUT_FILENO);
}

bool gct_display_open(bool takes_colour)
{
    await_foreground();
    if (!load_description())
        return false;
    arm_rescue();
    del_curterm(cur_term);
    /* ncurses installs its own handler only for a signal that has none. */
    struct sigaction stop;
    if (sigaction(SIGTSTP, NULL, &stop) == 0 && stop.sa_handler == SIG_DFL)
        catch_signal(SIGTSTP);
    catch_signal(SIGCONT);
    catch_signal(SIGWINCH);
    gct_rescue_set_needed(true);
    screen = newterm(NULL, stdout, stdin);
    if (!screen) {
        gct_rescue_set_needed(false);
        gct_rescue_terminal();
        return false;
    }
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    define_usual_keys();
    if (takes_colour)
        start_colours();
    return true;
}

void gct_display_close(void)
{
    endwin();
    gct_rescue_set_needed(false);
    gct_rescue_terminal();
    delscreen(screen);
}

gct_canvas *gct_display_new_canvas(void)
{
    /* The size is read each time, because a stopped process is not told of a change. */
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    int height = MIN(size.ws_row, LARGEST_SIDE);
    int width = MIN(size.ws_col, LARGEST_SIDE);
    if (height > 0 && width > 0 && is_term_resized(height, width))
        resize_term(height, width);
    return gct_canvas_new(COLS, LINES, !g_get_charset(NULL));
}

void gct_display_show(const gct_canvas *canvas)
{
    cchar_t *line = g_new0(cchar_t, (size_t)canvas->width);
    const struct gct_glyph *glyph = canvas->glyphs;
    for (int y = 0; y < canvas->height; y++) {
        int count = 0;
        for (int x = 0; x < canvas->width; x++, glyph++) {
            if (!glyph->text[0])
                continue;
            bool has_colour = uses_colour && looks[glyph->style].colour != DEFAULT_COLOUR;
            setcchar(&line[count++], glyph->text,
                     looks[glyph->style].attributes | (glyph->is_reversed ? A_REVERSE : 0),
                     (short)(has_colour ? glyph->style : 0), NULL);
        }
        mvadd_wchnstr(y, 0, line, count);
    }
    g_free(line);
    refresh();
}

/* The next refresh takes the terminal again. */
static void stop_until_continued(void)
{
    /* If a script around us has stopped first, the shell already has the terminal. The kernel would
     * then stop us in the middle of restoring it. */
    void (*on_background_output)(int) = signal(SIGTTOU, SIG_IGN);
    endwin();
    signal(SIGTTOU, on_background_output);
    gct_rescue_set_needed(false);
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    await_foreground();
    catch_signal(SIGTSTP);
    gct_rescue_set_needed(true);
    was_continued = true;
}

/* Returns whether the screen has to be drawn anew. */
static bool obey_signals(void)
{
    if (is_stop_asked) {
        is_stop_asked = false;
        stop_until_continued();
    }
    if (!was_continued && !was_resized)
        return false;
    /* After SIGSTOP, the shell has set its own modes. */
    if (was_continued && !isendwin())
        reset_prog_mode();
    was_continued = was_resized = false;
    clearok(curscr, TRUE);
    return true;
}

/* The letters in the sequence of an unknown key must not be taken for keys themselves. */
static int read_after_escape(void)
{
    int next = getch();
    if (next != '[' && next != 'O') {
        if (next != ERR)
            ungetch(next);
        return GCT_KEY_ESCAPE;
    }
    do
        next = getch();
    while (next >= ' ' && next < '@');
    return GCT_KEY_OTHER;
}

static int translate(int key)
{
    static const int meanings[][2] = {
        {KEY_UP, GCT_KEY_UP},
        {KEY_DOWN, GCT_KEY_DOWN},
        {KEY_LEFT, GCT_KEY_LEFT},
        {KEY_RIGHT, GCT_KEY_RIGHT},
        {KEY_PPAGE, GCT_KEY_PAGE_UP},
        {KEY_NPAGE, GCT_KEY_PAGE_DOWN},
        {KEY_HOME, GCT_KEY_HOME},
        {KEY_END, GCT_KEY_END},
        {KEY_ENTER, GCT_KEY_ENTER},
        {'\r', GCT_KEY_ENTER},
        {'\n', GCT_KEY_ENTER},
        {'\t', GCT_KEY_TAB},
        {KEY_BACKSPACE, GCT_KEY_ESCAPE},
        {KEY_F(1), '?'},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (key == meanings[i][0])
            return meanings[i][1];
    if (key == ESCAPE)
        return read_after_escape();
    if (key == CONTROL('L')) {
        clearok(curscr, TRUE);
        return GCT_KEY_REDRAW;
    }
    return key >= ' ' && key <= '~' ? key : GCT_KEY_OTHER;
}

int gct_display_read_key(void)
{
    if (obey_signals())
        return GCT_KEY_REDRAW;
    /* The output is polled for no event, which still reports a hangup. */
    struct pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {STDOUT_FILENO, 0, 0}};
    poll(ends, G_N_ELEMENTS(ends), 0);
    if ((ends[0].revents & ~POLLIN) || ends[1].revents)
        return GCT_KEY_END_OF_INPUT;
    int key = getch();
    /* Input that stays ready and gives no key has ended. Once is not enough to tell, because Ctrl-Z
     * discards what was typed. */
    if (key == ERR && ends[0].revents && poll(ends, 1, 0) > 0 && (key = getch()) == ERR)
        return GCT_KEY_END_OF_INPUT;
    return key == ERR ? GCT_KEY_NONE : translate(key);
}
