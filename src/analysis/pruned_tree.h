/* The heaviest part of a call tree, with each chain of calls as one line. */
#pragma once
#include "analysis/breakdown.h"

enum { MOST_TREE_LINES = 24 };

struct pruned_tree {
    struct tree_line {
        uint32_t first, last; /* nodes; nearly all of the first one's total is in the last */
        uint32_t depth;
        uint32_t rank;        /* 0 is the heaviest; the lines up to any rank form a tree */
    } lines[MOST_TREE_LINES]; /* parents before their children, and the heaviest sibling first */
    uint32_t count;
};

struct pruned_tree tree_prune(const struct breakdown *breakdown);
