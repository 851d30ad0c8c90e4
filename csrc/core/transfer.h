/* Moves a finished profile between two processes of one program, as the bytes of its tables. This
 * is no file format: it is neither checked nor stable. */
#ifndef PK_TRANSFER_H
#define PK_TRANSFER_H

#include <stdio.h>

#include "core/profile.h"

pk_status pk_profile_send(const pk_profile *profile, FILE *to);

/* `profile` starts zeroed, and must be freed whether or not this succeeds. */
pk_status pk_profile_receive(pk_profile *profile, FILE *from);

#endif
