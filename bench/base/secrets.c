/*
 * The rules that find secrets in a word of a command, by the name of a variable, option or header,
 * or by the form of the word. docs/results-format.md describes them.
 */
#include "base/secrets.h"

#include <ctype.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/numbering.h"
#include "base/text.h"

/*
 * Each list has a space on both sides of every word. A name that ends in one of these words may be
 * a secret.
 */
static const char LAST_WORDS[] =
    " auth cookie creds jwt key pass passin passout pat pw pwd sig signature ";
/* --password-file and --secret-size only describe a secret. */
static const char DESCRIBING_WORDS[] =
    " bits bytes count dir file len length path prompt size stdin ";
/* --sort-key and MAX_PASS are not secrets. */
static const char PLAIN_QUALIFIERS[] = " by cache end first foreign hash hot last max min num "
				       "partition per primary public shard sort start ";
/* --no-password takes no value. */
static const char SWITCH_WORDS[] = " ask no skip ";
static const char PLAIN_VALUES[] = " false no none off on true yes ";
static const char UNITS[] = " % k M ms ns s us ";
static const char SCRIPT_OPTIONS[] =
    " -c -ec -lc --cflags --label --libs --load --prepare --ready ";

/* These count anywhere in a name, as in PGPASSWORD and SECRET_KEY_BASE. */
static const char *const SECRET_PARTS[] = {"accesskey", "accesstoken", "apikey", "apitoken",
    "authorization", "authtoken", "bearer", "credential", "dbpass", "dbpwd", "masterauth",
    "mysqlpwd", "passphrase", "passwd", "password", "pgpass", "privatekey", "requirepass",
    "rootpass", "rootpw", "secret", "sshpass"};

/* How a well-known program takes a password on its command line. */
struct password_option {
	const char *program; /* how its name starts */
	const char *option;  /* NULL for Oracle's tools, which take USER/PASSWORD instead */
	bool takes_next_word;
};

static const struct password_option PASSWORD_OPTIONS[] = {{"curl", "-u", true},
    {"mariadb", "-p", false}, {"memtier_benchmark", "-a", true}, {"mongo", "-p", true},
    {"mysql", "-p", false}, {"redis-", "-a", true}, {"sshpass", "-p", true},
    {"valkey-", "-a", true}, {"expdp", NULL, false}, {"impdp", NULL, false}, {"rman", NULL, false},
    {"sqlldr", NULL, false}, {"sqlplus", NULL, false}};

static bool
is_listed(const char *list, const char *word, size_t length)
{
	for (const char *at = list + 1; *at != '\0'; at += strcspn(at, " ") + 1)
		if (strcspn(at, " ") == length && strncmp(at, word, length) == 0)
			return true;
	return false;
}

/* Whether the list has the last of the words, or the one that is `from_end` places before it. */
static bool
has_word(const char *list, const struct strings *words, size_t from_end)
{
	const char *const word =
	    from_end < words->count ? words->items[words->count - 1 - from_end] : "";

	return is_listed(list, word, strlen(word));
}

/* The runs of letters, in lower case. A capital after a small letter starts a new one. */
static struct strings
words_of_name(const char *name, size_t length)
{
	struct strings words = {0};
	struct text word = {0};

	for (size_t i = 0; i < length; i++) {
		const int letter = (unsigned char)name[i];
		const int next = i + 1 < length ? (unsigned char)name[i + 1] : '\0';

		if (!isalpha(letter))
			continue;
		text_add(&word, "%c", tolower(letter));
		if (!isalpha(next) || (islower(letter) && isupper(next)))
			strings_take(&words, text_take(&word));
	}
	return words;
}

static enum secrecy
secrecy_of_words(const struct strings *words)
{
	struct text joined = {0};
	enum secrecy secrecy = NOT_SECRET;

	if (words->count == 0 || has_word(DESCRIBING_WORDS, words, 0) ||
	    has_word(SWITCH_WORDS, words, 1))
		return NOT_SECRET;
	for (size_t i = 0; i < words->count; i++)
		text_add(&joined, "%s", words->items[i]);
	if ((has_word(LAST_WORDS, words, 0) || string_ends_with(joined.chars, "token")) &&
	    !has_word(PLAIN_QUALIFIERS, words, 1))
		secrecy = MAYBE_SECRET;
	/* As in GITHUB_TOKEN_RO, but not --token-bucket. */
	if (words->count > 2 && has_word(" token ", words, 1) &&
	    !has_word(PLAIN_QUALIFIERS, words, 2))
		secrecy = MAYBE_SECRET;
	for (size_t i = 0; i < COUNT_OF(SECRET_PARTS); i++)
		if (strstr(joined.chars, SECRET_PARTS[i]) != NULL)
			secrecy = SECRET;
	free(joined.chars);
	return secrecy;
}

static enum secrecy
secrecy_of_name(const char *name, size_t length)
{
	const size_t skipped = length >= strlen("-D") && string_starts_with(name, "-D") ? 2 : 0;
	struct strings words = words_of_name(name + skipped, length - skipped);
	const enum secrecy secrecy = secrecy_of_words(&words);

	strings_free(&words);
	return secrecy;
}

/* Whether the value is a list of short numbers or a word such as "off", and so no secret. */
static bool
is_plain_setting(const char *value, size_t length)
{
	enum { MOST_DIGITS = 5 };
	size_t digits = 0;

	for (size_t i = 0; i < length; i++) {
		digits = isdigit((unsigned char)value[i]) ? digits + 1 : 0;
		if (digits > MOST_DIGITS)
			return false;
		if (digits == 0 && value[i] != ',' && value[i] != '.')
			return is_listed(i == 0 ? PLAIN_VALUES : UNITS, value + i, length - i);
	}
	return true;
}

static const struct password_option *
password_option_of(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(PASSWORD_OPTIONS); i++)
		if (string_starts_with(path_last_part(word), PASSWORD_OPTIONS[i].program))
			return &PASSWORD_OPTIONS[i];
	return NULL;
}

/* Marks the bytes from `start` up to `end`, unless they are harmless or already masked. */
static void
mark_secret(struct marked_text word, size_t start, size_t end, enum secrecy secrecy)
{
	static struct numbering secrets;
	const char *const value = word.text + start;
	const size_t length = end - start;

	if (secrecy == NOT_SECRET || length == 0 || word.marks[start] != KEPT ||
	    (secrecy == MAYBE_SECRET && is_plain_setting(value, length)))
		return;
	const bool is_masked = string_starts_with(value, MASK) &&
	    strlen(MASK) + strspn(value + strlen(MASK), DIGITS) >= length;

	if (is_masked)
		return;
	word.marks[start] = numbering_add(&secrets, "%.*s", (int)length, value) + 1;
	for (size_t i = start + 1; i < end; i++)
		word.marks[i] = DROPPED;
}

/* Marks everything between "://" and "@", since a token may be given in place of the user name. */
static void
mark_url_credentials(struct marked_text word)
{
	for (const char *at = strstr(word.text, "://"); at != NULL; at = strstr(at, "://")) {
		at += strlen("://");
		const char *const colon = at + strcspn(at, ":/" BLANKS), *end = NULL;
		/* A password may have a slash in it, but a port is followed by a path. */
		const bool has_password =
		    at[0] != '[' && *colon == ':' && colon[1 + strspn(colon + 1, DIGITS)] != '/';

		for (const char *byte = at;
		     *byte != '\0' && !is_one_of(*byte, BLANKS) && !string_starts_with(byte, "://");
		     byte++) {
			if (is_one_of(*byte, "/?") && !has_password)
				break;
			if (*byte == '@')
				end = byte;
		}
		if (end != NULL)
			mark_secret(
			    word, (size_t)(at - word.text), (size_t)(end - word.text), SECRET);
	}
}

/* USER:PASSWORD@tcp(HOST), as Go's database drivers take it. */
static void
mark_data_source(struct marked_text word, const char *network)
{
	const char *const end = strstr(word.text, network);
	const char *start = end;

	if (end == NULL)
		return;
	while (start > word.text && !is_one_of(start[-1], BLANKS))
		start--;
	start += strcspn(start, ":") + 1;
	if (start < end)
		mark_secret(word, (size_t)(start - word.text), (size_t)(end - word.text), SECRET);
}

/* USER/PASSWORD or USER/PASSWORD@DATABASE, as Oracle's tools take it. False if it is neither. */
static bool
mark_oracle_login(struct marked_text word)
{
	const char *const text = word.text;
	const size_t user =
	    strncasecmp(text, "userid=", strlen("userid=")) == 0 ? strlen("userid=") : 0;
	const size_t slash = user + strspn(text + user, IDENTIFIER "#$");

	if (slash == user || text[slash] != '/')
		return false;
	const char *const database = strrchr(text + slash, '@');

	mark_secret(
	    word, slash + 1, database != NULL ? (size_t)(database - text) : strlen(text), SECRET);
	return true;
}

/* The index of the comma or bracket that ends a JSON value, or 0 if there is none. */
static size_t
end_of_json_value(const char *text, size_t at)
{
	bool in_string = false;

	for (size_t depth = 0; text[at] != '\0'; at++) {
		if (text[at] == '"')
			in_string = !in_string;
		else if (in_string)
			at += text[at] == '\\' && text[at + 1] != '\0';
		else if (depth == 0 && is_one_of(text[at], ",]}"))
			return at;
		else if (is_one_of(text[at], "[{"))
			depth++;
		else if (is_one_of(text[at], "]}"))
			depth--;
	}
	return 0;
}

/* "NAME": VALUE in a word that is JSON. Broken JSON is left to mark_named_values(). */
static void
mark_json_values(struct marked_text word)
{
	const char *const text = word.text;

	if (text[strcspn(text, "[{" BLANKS)] != '{' && text[0] != '[')
		return;
	for (const char *quote = strchr(text, '"'); quote != NULL; quote = strchr(quote + 1, '"')) {
		const size_t length = strspn(quote + 1, IDENTIFIER "-.");
		const size_t last = (size_t)(quote - text) + length;

		if (length == 0 || word.marks[last] != KEPT ||
		    !string_starts_with(text + last + 1, "\":"))
			continue;
		const enum secrecy secrecy = secrecy_of_name(quote + 1, length);
		const size_t after_colon = last + 1 + strlen("\":");
		const size_t start = after_colon + strspn(text + after_colon, BLANKS);

		if (secrecy == NOT_SECRET)
			continue;
		size_t end = end_of_json_value(text, start);

		if (end <= start)
			return;
		while (is_one_of(text[end - 1], BLANKS))
			end--;
		const bool is_string = text[start] == '"' && text[end - 1] == '"';

		mark_secret(word, start + is_string, end - is_string, secrecy);
		word.marks[last] = CHECKED;
	}
}

static bool
starts_macro(const char *at)
{
	return at[0] == ':' && at[1] != '=' && at[1 + strspn(at + 1, IDENTIFIER)] == '=';
}

/*
 * A value goes on to the end of its word, except in a URL's query and in
 * LOCK:MACRO=VALUE:MACRO=VALUE.
 */
static size_t
end_of_value(const char *text, size_t start, char before_name)
{
	size_t end = start;

	if (is_one_of(before_name, "?&"))
		return start + strcspn(text + start, "&#");
	while (text[end] != '\0' && !(before_name == ':' && starts_macro(text + end)))
		end++;
	return end;
}

/*
 * For NAME: VALUE, as in an HTTP header. File names and C++ names have colons too, and are
 * skipped.
 */
static enum secrecy
secrecy_of_header(const char *name, size_t length, const char *colon)
{
	const enum secrecy secrecy = secrecy_of_name(name, length);

	if (memchr(name, '.', length) != NULL || colon[1] == ':' || starts_macro(colon))
		return NOT_SECRET;
	return secrecy == SECRET || colon[1] == '\0' || is_one_of(colon[1], BLANKS "\"") ?
	    secrecy :
	    NOT_SECRET;
}

/* PWD is the shell's folder, but in an ODBC connection string it is the password. */
static bool
is_working_folder(const char *name)
{
	return string_starts_with(name, "PWD=") && is_one_of(name[strlen("PWD=")], "/~$");
}

/* NAME=VALUE and NAME: VALUE, where the name comes before the word's first blank. */
static void
mark_named_values(struct marked_text word, struct word_context *context)
{
	const char *const text = word.text;
	const size_t first_blank = strcspn(text, BLANKS);

	for (size_t at = 0; at < first_blank; at++) {
		const char *const name = text + at;
		const char before = (char)(at > 0 ? text[at - 1] : '\0');
		const size_t length = strspn(name, IDENTIFIER "-.");
		const size_t sign = at + length + (name[length] == '"');
		enum secrecy secrecy = NOT_SECRET;

		at += length;
		if (length == 0 || word.marks[at - 1] != KEPT || is_working_folder(name))
			continue;
		if (text[sign] == '=')
			secrecy = secrecy_of_name(name, length);
		else if (text[sign] == ':' && !is_one_of(before, "/:"))
			secrecy = secrecy_of_header(name, length, text + sign);
		if (secrecy == NOT_SECRET)
			continue;
		const size_t start =
		    sign + 1 + (text[sign] == ':' ? strspn(text + sign + 1, BLANKS) : 0);
		const size_t end = end_of_value(text, start, before);

		if (text[sign] == ':' && text[start] == '\0')
			context->next = secrecy;
		mark_secret(word, start, end, secrecy);
		at = end > at ? end - 1 : at;
	}
}

/* The short option may end a group of them, as in -sSu. */
static bool
is_curl_user_option(const char *word)
{
	return string_equal(word, "--user") || string_equal(word, "--proxy-user") ||
	    string_equal(word + 1 + strspn(word + 1, "fikLNsSv"), "u");
}

/* --password VALUE, and the short options of well-known programs. */
static void
mark_option(struct marked_text word, struct word_context *context)
{
	const char *const text = word.text;
	const size_t length = strlen(text);
	const struct password_option *const program = context->program;
	const bool is_curl = program != NULL && string_equal(program->program, "curl");
	const bool is_oracle = program != NULL && program->option == NULL;

	if (is_oracle && mark_oracle_login(word)) {
		context->program = NULL;
	} else if (text[0] != '-') {
		if (password_option_of(text) != NULL)
			context->program = password_option_of(text);
	} else if (program != NULL && !is_oracle && string_starts_with(text, program->option)) {
		mark_secret(word, strlen(program->option), length, SECRET);
		if (string_equal(text, program->option) && program->takes_next_word)
			context->next = SECRET;
		context->program = NULL;
	} else if (is_curl && is_curl_user_option(text)) {
		context->next = SECRET;
	} else if (strspn(text, IDENTIFIER "-.") == length && !is_one_of(text[1], "DILUl")) {
		/* The compiler's -DSECRET and -lsecret take no further word. */
		context->next = secrecy_of_name(text, length);
	}
}

/* The length of the option that starts the word, if its value is known to have several words. */
static size_t
script_option_length(const char *word)
{
	const size_t length = strcspn(word, "=");

	return is_listed(SCRIPT_OPTIONS, word, length) ? length : 0;
}

/* Notes what this word says about the words that follow it. */
static void
advance_context(struct word_context *context, const char *word)
{
	const size_t option = script_option_length(word);
	const bool is_name = word[strspn(word, IDENTIFIER "-.")] == '\0';

	context->next = string_equal(word, "=") ? context->after_equals : NOT_SECRET;
	context->after_equals = is_name ? secrecy_of_name(word, strlen(word)) : NOT_SECRET;
	context->next_is_script = option > 0 && word[option] == '\0';
	context->rest_are_scripts |= string_equal(word, "--commands");
	context->after_identified |= strcasecmp(word, "identified") == 0;
	if (context->after_identified && strcasecmp(word, "by") == 0) {
		context->after_identified = false;
		context->next = SECRET;
	}
}

size_t
mark_secrets_in_word(struct marked_text word, bool may_split, struct word_context *context)
{
	const char *const text = word.text;
	const size_t option = script_option_length(text);
	const bool is_script = context->next_is_script || context->rest_are_scripts;
	const enum secrecy secrecy = context->next;

	/* In "Authorization: Bearer TOKEN", the secret is one word further on. */
	if (secrecy != NOT_SECRET && (string_equal(text, "Bearer") || string_equal(text, "Basic")))
		return 0;
	advance_context(context, text);
	/* A word that looks like another option is not the value of the one before it. */
	if (!string_starts_with(text, secrecy == SECRET ? "--" : "-"))
		mark_secret(word, 0, strlen(text), secrecy);
	if (may_split && option > 0)
		return option + strlen("=");
	mark_json_values(word);
	mark_url_credentials(word);
	mark_data_source(word, "@tcp(");
	mark_data_source(word, "@unix(");
	/* As an argument, 'PASSWORD=a b' has the secret "a b". As a script, it runs b. */
	if (!may_split || !is_script) {
		mark_option(word, context);
		mark_named_values(word, context);
	}
	return 0;
}
