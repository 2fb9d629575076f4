// The skill's tools: describing them, and running one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/// SC_SKILL replaces this.
__attribute__((weak)) const sc_skill sc_this_skill = {0};

static sc_tool *first_tool, **next_tool = &first_tool;

void sc_register(sc_tool *tool) {
    *next_tool = tool;
    next_tool = &tool->next;
}

/// Reads JSON from a tool's declaration. `describe` reads it all, so a mistake stops the build.
static sc_json *declared(const sc_tool *tool, const char *text, sc_type type) {
    sc_json *value = NULL;
    size_t length = strlen(text);
    bool parsed = sc_parse_in_place(sc_copy(text, length), length, &value);
    if (type == SC_INTEGER) {
        type = SC_NUMBER;
    }
    if (!parsed || (type != SC_ANY && type != sc_type_of(value))) {
        const char *mistake = parsed ? "has the wrong type" : "is not JSON";
        (void)fprintf(stderr, "in the tool `%s`, `%.200s` %s\n", tool->name, text, mistake);
        exit(1);
    }
    return value;
}

static void put_text(sc_json *object, const char *key, const char *text) {
    if (text) {
        sc_put(object, key, sc_string(text));
    }
}

static void put_list(sc_json *object, const char *key, const char *const *texts) {
    sc_json *list = sc_array();
    for (; texts && *texts; texts++) {
        sc_push(list, sc_string(*texts));
    }
    sc_put(object, key, list);
}

static const sc_json *param_schema(const sc_tool *tool, const sc_param *param) {
    static const char *const names[] = {
        [SC_NULL] = "null",     [SC_BOOL] = "boolean",  [SC_INTEGER] = "integer",
        [SC_NUMBER] = "number", [SC_STRING] = "string", [SC_ARRAY] = "array",
        [SC_OBJECT] = "object",
    };
    sc_json *schema = param->schema ? declared(tool, param->schema, SC_OBJECT) : sc_object();
    put_text(schema, "type", names[param->type]);
    put_text(schema, "description", param->description);
    if (param->default_json) {
        sc_put(schema, "default", declared(tool, param->default_json, param->type));
    }
    return schema;
}

static const sc_json *input_schema(const sc_tool *tool) {
    if (tool->input_schema) {
        return declared(tool, tool->input_schema, SC_OBJECT);
    }
    sc_json *schema = sc_object(), *properties = sc_object(), *required = sc_array();
    for (const sc_param *param = tool->params; param && param->name; param++) {
        sc_put(properties, param->name, param_schema(tool, param));
        if (!param->optional && !param->default_json) {
            sc_push(required, sc_string(param->name));
        }
    }
    put_text(schema, "type", "object");
    sc_put(schema, "properties", properties);
    sc_put(schema, "required", required);
    sc_put(schema, "additionalProperties", sc_bool(false));
    return schema;
}

static const sc_json *tool_manifest(const sc_tool *tool) {
    sc_json *manifest = sc_object(), *hints = sc_object();
    put_text(manifest, "name", tool->name);
    put_text(manifest, "description", tool->description);
    sc_put(manifest, "input_schema", input_schema(tool));
    if (tool->output_schema) {
        sc_put(manifest, "output_schema", declared(tool, tool->output_schema, SC_OBJECT));
    }
    sc_put(hints, "read_only", sc_bool(tool->read_only));
    sc_put(hints, "destructive", sc_bool(tool->destructive));
    sc_put(hints, "idempotent", sc_bool(tool->idempotent));
    sc_put(manifest, "hints", hints);
    return manifest;
}

const sc_json *sc_manifest(void) {
    const sc_skill *skill = &sc_this_skill;
    sc_json *manifest = sc_object(), *wants = sc_object(), *tools = sc_array();
    put_text(manifest, "name", skill->name);
    put_text(manifest, "version", skill->version);
    put_text(manifest, "description", skill->description);
    put_list(wants, "read", skill->wants.read);
    put_list(wants, "write", skill->wants.write);
    put_list(wants, "env", skill->wants.env);
    put_list(wants, "secrets", skill->wants.secrets);
    sc_put(manifest, "wants", wants);
    for (const sc_tool *tool = first_tool; tool; tool = tool->next) {
        sc_push(tools, tool_manifest(tool));
    }
    sc_put(manifest, "tools", tools);
    return manifest;
}

const sc_json *sc_run(const char *name, char *input, size_t length) {
    const sc_tool *tool = first_tool;
    while (tool && strcmp(tool->name, name) != 0) {
        tool = tool->next;
    }
    if (!tool) {
        return sc_fail(SC_NOT_FOUND, "the skill has no tool `%s`", name);
    }
    sc_json *fields = NULL;
    if (!sc_parse_in_place(input, length, &fields) || sc_type_of(fields) != SC_OBJECT) {
        return sc_fail(SC_INVALID_INPUT, "the input is not a JSON object, or is nested too deep");
    }
    for (const sc_param *param = tool->params; param && param->name; param++) {
        const sc_json **given = sc_find(fields, param->name);
        int64_t integer = 0;
        if (!given && param->default_json) {
            sc_put(fields, param->name, declared(tool, param->default_json, param->type));
        } else if (given && param->type == SC_INTEGER && sc_type_of(*given) == SC_NUMBER &&
                   !sc_to_integer(*given, &integer)) {
            return sc_fail(SC_INVALID_INPUT, "`%s` does not fit in 64 bits", param->name);
        }
    }
    return tool->run(fields);
}
