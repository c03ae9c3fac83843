/* Each event has two columns, its samples and its value. pprof has no times. */
#include "format/proto/pprof.h"

#include "format/proto/dictionary.h"
#include "format/proto/encode.h"
#include "format/report.h"
#include "profile/merge.h"
#include "profile/selection.h"

#include <stdio.h>
#include <stdlib.h>

static const struct dictionary_layout layout = {
    .strings = PPROF_STRING,
    .mappings = PPROF_MAPPING,
    .functions = PPROF_FUNCTION,
    .locations = PPROF_LOCATION,
    .id = PPROF_ID,
    .mapping_file = PPROF_MAPPING_FILE,
    .mapping_has_functions = PPROF_MAPPING_HAS_FUNCTIONS,
    .function_name = PPROF_FUNCTION_NAME,
    .location_mapping = PPROF_LOCATION_MAPPING,
    .location_line = PPROF_LOCATION_LINE,
    .maps_everything = true, /* pprof takes the first mapping for the program */
};

static void add_event_types(struct dictionary *dictionary, struct bytes *out) {
    const struct profile *profile = dictionary->profile;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const char *name = profile_text(profile, profile->events.items[i].name);
        char counter[128];
        snprintf(counter, sizeof counter, "%s_samples", strlen(name) < 100 ? name : "other");
        dictionary_add_value_type(dictionary, PPROF_SAMPLE_TYPE,
                                  event_named(name) == EVENT_CPU ? "samples" : counter, UNIT_EVENTS, out);
        dictionary_add_value_type(dictionary, PPROF_SAMPLE_TYPE, name, profile->events.items[i].unit, out);
    }
    const struct event *first = &profile->events.items[0];
    dictionary_add_value_type(dictionary, PPROF_PERIOD_TYPE, profile_text(profile, first->name), first->unit,
                              out);
    proto_add_number(out, PPROF_PERIOD, first->interval);
    proto_add_number(out, PPROF_DEFAULT_TYPE,
                     strings_add(&dictionary->strings, profile_text(profile, first->name)));
}

static void add_given_types(struct dictionary *dictionary, const struct proto_types *types,
                            struct bytes *out) {
    if (types->with_counts)
        dictionary_add_value_type(dictionary, PPROF_SAMPLE_TYPE, "samples", UNIT_EVENTS, out);
    dictionary_add_value_type(dictionary, PPROF_SAMPLE_TYPE, types->sample.name, types->sample.unit, out);
    dictionary_add_value_type(dictionary, PPROF_PERIOD_TYPE, types->period.name, types->period.unit, out);
    proto_add_number(out, PPROF_PERIOD, types->period_length);
}

static void add_times_and_notes(struct dictionary *dictionary, struct bytes *out) {
    const struct profile *profile = dictionary->profile;
    proto_add_number(out, PPROF_TIME, profile->times.start);
    proto_add_number(out, PPROF_DURATION, profile->times.duration);
    for (uint32_t i = 0; i < profile->notes.count; i++)
        proto_add_number(out, PPROF_COMMENT,
                         strings_add(&dictionary->strings, profile_text(profile, profile->notes.items[i])));
}

static void add_values(const struct profile *profile, const struct proto_types *types_or_null,
                       const struct sample *sample, struct bytes *out) {
    if (types_or_null) {
        if (types_or_null->with_counts)
            proto_add_element(out, sample->count);
        proto_add_element(out, sample->value);
        return;
    }
    for (uint32_t event = 0; event < profile->events.count; event++) {
        proto_add_element(out, event == sample->event ? sample->count : 0);
        proto_add_element(out, event == sample->event ? sample->value : 0);
    }
}

static void add_sample(struct dictionary *dictionary, const struct proto_types *types_or_null,
                       const struct sample *sample, attribute_list *attributes, struct bytes *out) {
    const size_t start = proto_begin(out, PPROF_SAMPLE);
    size_t part = proto_begin(out, PPROF_SAMPLE_LOCATIONS);
    dictionary_add_locations(dictionary, sample->stack, out);
    proto_end(out, part);
    part = proto_begin(out, PPROF_SAMPLE_VALUES);
    add_values(dictionary->profile, types_or_null, sample, out);
    proto_end(out, part);
    dictionary_list_attributes(dictionary, sample, attributes);
    for (uint32_t i = attributes->count; i-- > 0;) {
        part = proto_begin(out, PPROF_SAMPLE_LABEL);
        proto_add_number(out, PPROF_LABEL_KEY, attributes->items[i].key);
        proto_add_number(out, PPROF_LABEL_TEXT, attributes->items[i].text);
        proto_add_number(out, PPROF_LABEL_NUMBER, attributes->items[i].number);
        proto_end(out, part);
    }
    proto_end(out, start);
}

void pprof_encode(const struct profile *profile, struct name_style style, const struct proto_types *types,
                  struct bytes *out) {
    struct dictionary dictionary = {.profile = profile, .layout = &layout, .style = style};
    attribute_list attributes = {0};
    if (types)
        add_given_types(&dictionary, types, out);
    else
        add_event_types(&dictionary, out);
    add_times_and_notes(&dictionary, out);
    for (uint32_t i = 0; i < profile->samples.count; i++)
        add_sample(&dictionary, types, &profile->samples.items[i], &attributes, out);
    dictionary_finish(&dictionary, out);
    free(attributes.items);
}

bool write_pprof(const struct profile *profile, const struct report_settings *settings, struct writer *out) {
    struct profile selected;
    struct bytes message = {.out_of_memory = !profile_select(profile, settings, NULL, &selected)};
    struct merger merger = {.profile = &selected};
    merger_set_grain(&merger, GRAIN_UNTIMED);
    merger_clear(&merger);
    pprof_encode(&selected, settings->style, NULL, &message);
    const bool complete = !message.out_of_memory && !selected.out_of_memory;
    if (complete)
        writer_add(out, message.data, message.size);
    profile_view_free(&selected);
    free(message.data);
    return complete;
}
