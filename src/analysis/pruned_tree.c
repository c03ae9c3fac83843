#include "analysis/pruned_tree.h"

#define LEAST_SHARE 0.01
#define CHAIN_SHARE 0.9

static bool is_heavier(const struct breakdown *breakdown, uint32_t node, uint32_t other_or_0) {
    const struct node *a = &breakdown->nodes.items[node], *b = &breakdown->nodes.items[other_or_0];
    return !other_or_0 || a->total.value > b->total.value ||
           (a->total.value == b->total.value &&
            strcmp(breakdown_name(breakdown, a->name), breakdown_name(breakdown, b->name)) < 0);
}

/* The heaviest child that begins no line yet, or 0. */
static uint32_t next_child(const struct breakdown *breakdown, const struct pruned_tree *tree,
                           uint32_t parent) {
    const struct node *nodes = breakdown->nodes.items;
    uint32_t best = 0;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
        bool is_new = is_heavier(breakdown, child, best);
        for (uint32_t i = 0; is_new && i < tree->count; i++)
            is_new = tree->lines[i].first != child;
        best = is_new ? child : best;
    }
    return best;
}

static uint32_t end_of_chain(const struct breakdown *breakdown, const struct pruned_tree *tree,
                             uint32_t first) {
    const struct node *nodes = breakdown->nodes.items;
    for (uint32_t last = first;;) {
        const uint32_t child = next_child(breakdown, tree, last);
        if (!child || nodes[child].total.value < CHAIN_SHARE * nodes[first].total.value)
            return last;
        last = child;
    }
}

struct pruned_tree tree_prune(const struct breakdown *breakdown) {
    struct pruned_tree tree = {0};
    while (tree.count < MOST_TREE_LINES) {
        uint32_t best = next_child(breakdown, &tree, 0), place = 0, depth = 0;
        for (uint32_t i = 0; i < tree.count; i++) {
            const uint32_t child = next_child(breakdown, &tree, tree.lines[i].last);
            if (child && is_heavier(breakdown, child, best))
                best = child, place = i + 1, depth = tree.lines[i].depth + 1;
        }
        if (!best || breakdown->nodes.items[best].total.value <= LEAST_SHARE * breakdown_total(breakdown))
            break;
        while (place < tree.count && tree.lines[place].depth >= depth)
            place++;
        const struct tree_line line = {best, end_of_chain(breakdown, &tree, best), depth, tree.count};
        memmove(tree.lines + place + 1, tree.lines + place, (tree.count++ - place) * sizeof line);
        tree.lines[place] = line;
    }
    return tree;
}
