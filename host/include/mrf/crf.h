/* Conditional random fields: their data, their training and the trained model. crf_tagger.h applies one.
 *
 * An input is a graph whose nodes take labels, and whose nodes and edges have attributes: names with values. A weight
 * belongs to an attribute and a label, or on an edge a pair of labels, and adds weight * value to the log measure of
 * every labelling that has them there.
 */
#ifndef MRF_CRF_H
#define MRF_CRF_H

#include "mrf/model.h"
#include "mrf/training.h"

/* Past these, data are refused with MRF_TOO_LARGE. */
enum {
  MRF_CRF_MAX_LABELS = 1 << 12, /* Of one target. */
  MRF_CRF_MAX_TARGETS = 1 << 12,
  MRF_CRF_MAX_NODES = 1 << 24, /* Of one input; and as many edges. */
  MRF_CRF_MAX_WEIGHTS = 1 << 27
};
#define MRF_CRF_MAX_VALUE 1e15 /* The magnitude of an attribute's value, or of an input's weight. */

typedef int32_t mrf_crf_shape;
enum {
  MRF_CRF_SEQUENCE = 1, /* An edge joins each node to the next. */
  MRF_CRF_TABLE = 2,    /* A row has a node for each target, which has labels and weights of its own. */
  MRF_CRF_GRAPH = 3     /* Each input brings its edges. */
};

/* The empty name is for an attribute that is always there, such as a bias; it has a weight for every label or pair of
 * labels. This struct never grows. */
typedef struct mrf_crf_attribute {
  const char* name;
  double value;
  size_t length; /* Of the name. 0: it ends at a NUL. */
} mrf_crf_attribute;

/* Attributes come in lists: list i is attributes[starts[i]] up to attributes[starts[i + 1]]. There is one for each node
 * and then one for each edge. A table's row has just one list, for all its targets; each also gets a bias. */
typedef struct mrf_crf_input {
  uint32_t size;
  uint32_t node_count; /* At least 1. */
  /* A table has 0. A sequence has node_count - 1; or 0, which gives every edge the attribute with the empty name. */
  uint32_t edge_count;
  const uint32_t* edges; /* For a graph: pairs of nodes. The first node of a pair takes the first label of a weight. */
  const uint64_t* starts;
  const mrf_crf_attribute* attributes;
  const char* const* labels; /* For each node its label, or NULL where it is unknown. May itself be NULL. */
  double weight;             /* In training it counts as so many inputs. 0: one. */
} mrf_crf_input;

/* Inputs to train on, held compactly. Many threads may read one at once; changing it needs the only access. */
typedef struct mrf_crf_data mrf_crf_data;

/* Only a table has `targets`: the names of its target columns. */
MRF_API mrf_status mrf_crf_data_new(mrf_crf_shape shape, const char* const* targets, uint32_t target_count,
                                    mrf_crf_data** data);
MRF_API void mrf_crf_data_free(mrf_crf_data* data);
MRF_API mrf_status mrf_crf_data_add(mrf_crf_data* data, const mrf_crf_input* input);

/* Text that a model trained on these data keeps, so that a reader can make its inputs in the same way again. */
MRF_API mrf_status mrf_crf_data_set_reading(mrf_crf_data* data, const char* reading);

/* A trained model. It never changes, and many threads may use it at once. */
typedef struct mrf_crf mrf_crf;

typedef struct mrf_crf_options {
  uint32_t size;
  const mrf_training_options* training; /* May be NULL. */
  /* A sequence has a weight for each attribute and label that were seen together. Non-zero gives it one for each
   * attribute and every label, as the other shapes always have. */
  int32_t all_pairs;
  /* Leaves out what was seen fewer times: an attribute with a label or, where all pairs have weights, an attribute. */
  uint64_t min_count;
  const char* structure; /* Of a table's targets: independent, chain, tree or pairs. NULL: pairs. */
  /* Data to watch, and to stop early by, or NULL. A label there that training never sees counts as unknown. */
  const mrf_crf_data* held_out;
  const mrf_crf* warm_start; /* A model whose weights, matched by name, are the start; or NULL. */
  /* As `min_count`, but for the sum of the attribute's values, times the inputs' weights. 0: no least sum. */
  double min_frequency;
  /* Non-zero: in a sequence, a transition is left out like an attribute with a label, and then scores 0. */
  int32_t seen_transitions_only;
} mrf_crf_options;

/* Unknown labels are summed out. `options` and `report` may be NULL. */
MRF_API mrf_status mrf_crf_train(const mrf_host* host, const mrf_crf_data* data, const mrf_crf_options* options,
                                 mrf_crf** model, mrf_training_report** report);

/* Cheap: the two share their data. */
MRF_API mrf_status mrf_crf_copy(const mrf_crf* model, mrf_crf** copy);
MRF_API void mrf_crf_free(mrf_crf* model);

/* A name that ends in .gz is gzipped. A file is written whole or not at all. */
MRF_API mrf_status mrf_crf_read(const char* path, mrf_crf** model);
MRF_API mrf_status mrf_crf_write(const mrf_crf* model, const char* path);

/* The same bytes in memory. `take` is called once, with bytes that are valid during that call. */
MRF_API mrf_status mrf_crf_from_bytes(const char* bytes, size_t length, mrf_crf** model);
MRF_API mrf_status mrf_crf_to_bytes(const mrf_crf* model, void (*take)(void* data, const char* bytes, size_t length),
                                    void* data);

/* What the rest give is valid for as long as the model is. */
MRF_API mrf_crf_shape mrf_crf_get_shape(const mrf_crf* model);
MRF_API const char* mrf_crf_reading(const mrf_crf* model);

/* Each in turn, and NULL past the last. A sequence or a graph has one target, with an empty name, for all its nodes.
 * Labels are numbered from the commonest in training down. */
MRF_API const char* mrf_crf_target(const mrf_crf* model, uint32_t target);
MRF_API const char* mrf_crf_label(const mrf_crf* model, uint32_t target, uint32_t label);

/* This struct never grows. */
typedef struct mrf_crf_weight {
  /* Its value is the weight. Its name is `length` bytes, even 0, with no NUL after them. */
  mrf_crf_attribute attribute;
  uint32_t node_count; /* 1; or 2 on an edge. */
  uint32_t targets[2];
  uint32_t labels[2];
} mrf_crf_weight;

/* A trained model holds only the weights that are not zero. */
MRF_API uint64_t mrf_crf_weight_count(const mrf_crf* model);
MRF_API mrf_status mrf_crf_get_weight(const mrf_crf* model, uint64_t index, mrf_crf_weight* weight);

/* The distribution of one input's labels, as an ordinary network. Its variables are named by a table's targets, and
 * otherwise by number. The input's own labels play no part. */
MRF_API mrf_status mrf_crf_network(const mrf_crf* model, const mrf_crf_input* input, mrf_model** network);

#endif
