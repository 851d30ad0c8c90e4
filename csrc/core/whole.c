#include "core/whole.h"

#include "core/sample_order.h"

double pk_size_of_costs(const pk_profile *profile, size_t metric, bool *has_fractions) {
  double size = 0;
  *has_fractions = false;
  for (pk_id sample = 1; sample <= profile->samples.count; sample++) {
    pk_number cost = pk_table_get(&profile->samples, sample, PK_SELF(metric));
    size += pk_number_size(cost);
    *has_fractions |= cost.is_real;
  }
  return size;
}

pk_status pk_round_costs(const pk_profile *profile, size_t metric, int64_t factor, int64_t *rounded,
                         pk_pool *scratch) {
  bool has_fractions;
  double size = pk_size_of_costs(profile, metric, &has_fractions), carry = 0.5;
  PK_TRY(size * (double)factor < 0x1p62 ? PK_OK : PK_OVERFLOW);
  pk_id *samples;
  PK_TRY(PK_TAKE(scratch, samples, profile->samples.count + 1));
  PK_TRY(pk_sort_samples(profile, PK_BY_FUNCTION, samples, scratch));
  for (; *samples != 0; samples++) {
    pk_number cost = pk_table_get(&profile->samples, *samples, PK_SELF(metric));
    if (cost.is_real) {
      double exact = cost.value.real * (double)factor + carry;
      rounded[*samples] = (int64_t)floor(exact);
      carry = exact - floor(exact);
    } else {
      rounded[*samples] = cost.value.integer * factor;
    }
  }
  return PK_OK;
}
