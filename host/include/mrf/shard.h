/* Training in two halves, for data that are spread over several processes or machines.
 *
 * The loss is a sum over examples. Each process makes a shard of its own, which gives its part of the loss and of the
 * gradient at any weights. One process runs the loop, on an objective that asks all shards and adds their parts. How
 * the numbers travel is up to the caller.
 */
#ifndef MRF_SHARD_H
#define MRF_SHARD_H

#include "mrf/crf.h"
#include "mrf/fit.h"

/* What is asked at some weights, and the room for it. An array is NULL unless it is asked for, and starts at zero. */
typedef struct mrf_sums {
  uint32_t size;
  int32_t held_out; /* Non-zero: it is asked of the held-out data. Only an objective reads this. */

  /* These come unless `squares` or `block` is asked for. */
  double loss;         /* Minus the log-likelihood, without penalties. NaN if the backend samples. */
  mrf_quality quality; /* Among shards, the greatest. */
  double* gradient;    /* By weight. */

  /* The rest only help the loop to converge sooner, and an objective may leave them at zero. */
  double* squares;       /* By weight: the squares of its feature in the data. */
  double* largest;       /* By weight: the largest square. Among shards it is the greatest, and not the sum. */
  const uint32_t* block; /* [block_size] weights, rising, by their numbers in the whole. */
  uint32_t block_size;
  double* products; /* The lower triangle, row after row, of the sum of g g' over the examples' gradients for those. */
} mrf_sums;

/* One call at a time. */
typedef struct mrf_shard mrf_shard;

typedef struct mrf_shard_options {
  uint32_t size;
  const mrf_training_options* training; /* For its backend and its seed. May be NULL. */
  /* The loop's: "lbfgs", "em", "stochastic" or, for rows, "pseudo". NULL: "lbfgs". It is MRF_UNSUPPORTED if the method
   * needs log Z without noise, and the backend can only sample. */
  const char* method;
  int32_t held_out; /* Non-zero: it will be asked only for the loss. */
} mrf_shard_options;

/* Of the data's examples, which must outlive it. `options` may be NULL in all of these. */
MRF_API mrf_status mrf_shard_new(const mrf_host* host, const mrf_training_data* data, const mrf_shard_options* options,
                                 mrf_shard** shard);

/* Of rows, with the weights that mrf_fit gives the model. So that Z is found only once, it is left out, and is one more
 * shard, for the weight of all rows. The methods "em" and "pseudo" need no Z. */
MRF_API mrf_status mrf_shard_of_rows(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                                     const mrf_shard_options* options, mrf_shard** shard);
MRF_API mrf_status mrf_shard_of_z(const mrf_host* host, const mrf_model* model, double row_weight,
                                  const mrf_shard_options* options, mrf_shard** shard);

/* Of some of the data from whose census the model's weights were chosen, or of held-out data. */
MRF_API mrf_status mrf_shard_of_crf_data(const mrf_host* host, const mrf_crf* model, const mrf_crf_data* data,
                                         const mrf_shard_options* options, mrf_shard** shard);
MRF_API void mrf_shard_free(mrf_shard* shard);

/* Valid as long as the shard is. Its arrays by weight have only the weights that it uses. */
typedef struct mrf_shard_facts {
  uint32_t size;
  uint32_t weight_count;
  const uint32_t* weights; /* Their numbers in the whole, rising. */
  double row_weight;       /* 0 for a shard of Z. */
  mrf_kind kind;
} mrf_shard_facts;

MRF_API const mrf_shard_facts* mrf_shard_get_facts(const mrf_shard* shard);

/* Those that have run, separated by ", ". Valid until the next call on the shard. */
MRF_API const char* mrf_shard_backends(mrf_shard* shard);

/* A checksum of its data. */
MRF_API uint32_t mrf_shard_fingerprint(const mrf_shard* shard);

/* Fills what is asked for. `weights` may be NULL when that is `squares`. */
MRF_API mrf_status mrf_shard_sum(mrf_shard* shard, const double* weights, mrf_sums* sums);

typedef struct mrf_descent {
  uint32_t size;
  double rate; /* A share of the largest that is stable: above 0, and at most 1. */
  double l1;
  double l2;
  const double* penalty_shares; /* By weight: 1 / the number of shards that use it. NULL: ones. */
  uint64_t seed;                /* For the order of the examples. */
} mrf_descent;

/* Moves `weights` by one pass of stochastic gradient descent over the shard's fully labelled examples. Some passes from
 * shard to shard, at falling rates, give a conditional random field a start that saves most of the loop's iterations.
 * It is MRF_UNSUPPORTED for a shard of rows or of Z, one that is held out, and the method "stochastic". Weights
 * that are tied or have coefficients stay as they are. */
MRF_API mrf_status mrf_shard_descend(mrf_shard* shard, const mrf_descent* descent, double* weights);

struct mrf_objective {
  uint32_t size;
  uint32_t weight_count;
  /* Called on the caller's thread. MRF_STOPPED ends the job with the best weights so far, and any other failure ends it
   * with that status and the last error. */
  mrf_status (*sum)(void* data, const double* weights, mrf_sums* sums);
  void* data;

  const char* method;  /* That of the shards. Only mrf_fit takes "em". */
  int32_t conditional; /* As in mrf_job. */
  double row_weight;
  double held_out_row_weight; /* 0 if there are no such data. */
  const double* start;        /* NULL: zeros, or the warm start of mrf_fit. */
  uint64_t fingerprint;       /* Any number that stands for the data. A checkpoint resumes only under the same. */
};

/* The loop of mrf_train, with its penalties, checkpoints and reports, but no trainer plugin and no backend. For rows,
 * give the objective to mrf_fit instead. `options` and `report` may be NULL. */
MRF_API mrf_status mrf_minimise(const mrf_host* host, const mrf_objective* objective,
                                const mrf_training_options* options, double* weights, mrf_training_report** report);

/* All shards must agree on the weights. For rows, a named structure can be made first. Only "tree" reads `pair_counts`:
 * the sum over the shards of a table for each pair of variables, (0, 1), (0, 2) and so on. */
MRF_API mrf_status mrf_count_pairs(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                                   double* pair_counts);
MRF_API mrf_status mrf_named_structure(const mrf_model* model, const char* structure, const double* pair_counts,
                                       mrf_model** structured);

/* For a conditional random field, a census counts which labels and attributes were seen together. Merged in the order
 * of their data, censuses give the weights that all the data would. */
typedef struct mrf_crf_census mrf_crf_census;

MRF_API mrf_status mrf_crf_census_new(const mrf_crf_data* data, mrf_crf_census** census);
MRF_API mrf_status mrf_crf_census_merge(const mrf_crf_census* first, const mrf_crf_census* second,
                                        mrf_crf_census** merged);
MRF_API void mrf_crf_census_free(mrf_crf_census* census);

/* A model that has all its weights, at zero or at the options' warm start. */
MRF_API mrf_status mrf_crf_choose_weights(const mrf_host* host, const mrf_crf_census* census,
                                          const mrf_crf_options* options, mrf_crf** untrained);
MRF_API const double* mrf_crf_weights(const mrf_crf* model);
MRF_API mrf_status mrf_crf_with_weights(const mrf_crf* untrained, const double* weights, mrf_crf** trained);

/* Bytes to send to another process that runs the same release. They are no format for files, and are taken on trust. */
MRF_API mrf_status mrf_crf_census_to_bytes(const mrf_crf_census* census,
                                           void (*take)(void* data, const char* bytes, size_t length), void* data);
MRF_API mrf_status mrf_crf_census_from_bytes(const char* bytes, size_t length, mrf_crf_census** census);
MRF_API mrf_status mrf_crf_data_to_bytes(const mrf_crf_data* inputs,
                                         void (*take)(void* data, const char* bytes, size_t length), void* data);
MRF_API mrf_status mrf_crf_data_from_bytes(const char* bytes, size_t length, mrf_crf_data** inputs);

#endif
