/* Labels each sample with the kind of work that its stack shows. */
#pragma once
#include "profile/merge.h"

void classify_samples(struct merger *merger);
