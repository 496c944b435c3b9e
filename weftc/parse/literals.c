/* Stand-ins for the literals that libclang cannot read. */
#include "parse/parser.h"

#include <ctype.h>

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* gcc writes `#embed "." __gnu__::__base64__("..." "...")`. */
static size_t embedded_length(const token *t) {
    size_t digits = 0;
    for (const char *at = strchr(t->word->text, '('); at && *at; at++)
        digits += strchr(BASE64_DIGITS, *at) != NULL;
    return digits * 6 / 8;
}

/* The first and the last byte stand outside the directive, as numbers. */
static bool starts_array_of_bytes(const token *t) {
    const token *brace = t - 3;
    return is(t - 1, ",") && is(brace, "{") && is(brace - 1, "=") && is(brace - 2, "]") &&
           is_any(brace[-2].match - 2, "char uint8_t int8_t");
}

/* Only the count matters. A designator saves libclang an expression for each byte. */
static const char *stand_in_for_embedding(const token *t) {
    size_t length = embedded_length(t);
    if (starts_array_of_bytes(t))
        return format("[%zu] = 0", length);
    text zeros = {0};
    append(&zeros, "0");
    for (size_t i = 1; i < length; i++)
        append(&zeros, ",0");
    return zeros.items;
}

/* The suffix of a floating constant, or NULL for an integer. */
static const char *floating_suffix(const char *number) {
    bool is_hexadecimal = number[0] == '0' && tolower((unsigned char)number[1]) == 'x';
    const char *at =
        is_hexadecimal ? strpbrk(number, "pP") : number + strspn(number, "0123456789'");
    if (!at || !*at || !strchr(".eEpP", *at))
        return NULL;
    return at + strspn(at, "0123456789'.eEpP+-");
}

const char *stand_in_for_literal(const token *t) {
    const char *spelling = t->word->text;
    if (is_embedding(t))
        return stand_in_for_embedding(t);
    if (starts_with(spelling, "u8'"))
        return spelling + strlen("u8");
    if (!isdigit((unsigned char)spelling[0]) && spelling[0] != '.')
        return NULL;
    /* Each of gcc's floating types has a suffix, such as `f32x` or `dd`. */
    const char *suffix = floating_suffix(spelling);
    if (!suffix || strlen(suffix) < 2)
        return NULL;
    return format("%.*s%s", (int)(suffix - spelling), spelling, strpbrk(suffix, "ijIJ") ? "i" : "");
}
