// JSON values: making them, and looking into them.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

sc_json *sc_node(sc_type type, const char *text, size_t length) {
    sc_json *node = sc_alloc(sizeof *node);
    *node = (sc_json){.type = type, .length = length, .text = text};
    return node;
}

sc_type sc_type_of(const sc_json *value) { return value ? value->type : SC_NULL; }

size_t sc_length(const sc_json *value) {
    switch (sc_type_of(value)) {
    case SC_STRING:
    case SC_ARRAY:
        return value->length;
    case SC_OBJECT:
        return value->length / 2;
    default:
        return 0;
    }
}

const sc_json **sc_find(const sc_json *object, const char *key) {
    size_t length = strlen(key);
    for (size_t i = sc_type_of(object) == SC_OBJECT ? object->length : 0; i; i -= 2) {
        const sc_json *name = object->items[i - 2];
        if (name->length == length && memcmp(name->text, key, length) == 0) {
            return &object->items[i - 1];
        }
    }
    return NULL;
}

const sc_json *sc_get(const sc_json *object, const char *key) {
    const sc_json **place = sc_find(object, key);
    return place ? *place : NULL;
}

const sc_json *sc_at(const sc_json *value, size_t index) {
    if (sc_type_of(value) == SC_STRING || index >= sc_length(value)) {
        return NULL;
    }
    return value->items[value->type == SC_OBJECT ? 2 * index + 1 : index];
}

const char *sc_key_at(const sc_json *object, size_t index) {
    bool exists = sc_type_of(object) == SC_OBJECT && index < sc_length(object);
    return exists ? object->items[2 * index]->text : NULL;
}

const char *sc_as_string(const sc_json *value) {
    return sc_type_of(value) == SC_STRING ? value->text : NULL;
}

bool sc_as_bool(const sc_json *value) { return sc_type_of(value) == SC_BOOL && value->length; }

double sc_as_number(const sc_json *value) {
    return sc_type_of(value) == SC_NUMBER ? strtod(value->text, NULL) : 0;
}

bool sc_to_integer(const sc_json *number, int64_t *integer) {
    bool negative = number->text[0] == '-', overflow = false;
    int64_t sum = 0;
    size_t i = negative;
    for (; i < number->length && number->text[i] >= '0' && number->text[i] <= '9'; i++) {
        int digit = number->text[i] - '0';
        overflow |= __builtin_mul_overflow(sum, 10, &sum);
        overflow |= __builtin_add_overflow(sum, negative ? -digit : digit, &sum);
    }
    if (i < number->length) {
        double real = sc_as_number(number);
        overflow = fabs(real) >= 0x1p63;
        sum = overflow ? 0 : (int64_t)real;
    }
    *integer = !overflow ? sum : negative ? INT64_MIN : INT64_MAX;
    return !overflow;
}

int64_t sc_as_integer(const sc_json *value) {
    int64_t integer = 0;
    if (sc_type_of(value) == SC_NUMBER) {
        sc_to_integer(value, &integer);
    }
    return integer;
}

const sc_json *sc_string(const char *text) { return text ? sc_string_n(text, strlen(text)) : NULL; }

const sc_json *sc_string_n(const char *text, size_t length) {
    return sc_node(SC_STRING, sc_copy(text, length), length);
}

const sc_json *sc_format(const char *format, ...) {
    SC_FORMATTED(text);
    return sc_node(SC_STRING, text.start, text.length);
}

const sc_json *sc_integer(int64_t value) {
    char digits[sizeof "-9223372036854775808"];
    int length = snprintf(digits, sizeof digits, "%lld", (long long)value);
    return sc_node(SC_NUMBER, sc_copy(digits, length), length);
}

const sc_json *sc_number(double value) {
    if (!isfinite(value)) {
        return NULL;
    }
    // Seventeen digits always read back as the same number, but would show 0.1 with a tail.
    char digits[32];
    int length = 0;
    for (int precision = 15; precision <= 17; precision++) {
        length = snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value) {
            break;
        }
    }
    return sc_node(SC_NUMBER, sc_copy(digits, length), length);
}

const sc_json *sc_bool(bool value) {
    static const sc_json both[] = {{.type = SC_BOOL, .length = 0}, {.type = SC_BOOL, .length = 1}};
    return &both[value];
}

sc_json *sc_array(void) { return sc_node(SC_ARRAY, NULL, 0); }

sc_json *sc_object(void) { return sc_node(SC_OBJECT, NULL, 0); }

void sc_add_item(sc_json *container, const sc_json *item) {
    // The room for items is the next power of two, and at least four.
    size_t length = container->length;
    if (length == 0 || (length >= 4 && (length & (length - 1)) == 0)) {
        void *items = sc_alloc((length ? 2 * length : 4) * sizeof(sc_json *));
        if (length) {
            memcpy(items, (const void *)container->items, length * sizeof(sc_json *));
        }
        container->items = (const sc_json **)items;
    }
    container->items[container->length++] = item;
}

void sc_push(sc_json *array, const sc_json *item) {
    assert(sc_type_of(array) == SC_ARRAY && "sc_push takes an array");
    sc_add_item(array, item);
}

void sc_put(sc_json *object, const char *key, const sc_json *value) {
    assert(sc_type_of(object) == SC_OBJECT && key && "sc_put takes an object and a key");
    sc_add_item(object, sc_string(key));
    sc_add_item(object, value);
}
