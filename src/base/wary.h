/* Opens an output's path so that another user cannot choose where root writes. Root follows a link of another
 * user's only to something that this user owns. For anyone else it is plain open. */
#pragma once

/* ELOOP for a link that is refused. New files get mode 0666. */
int wary_open(const char *path, int flags);
