/* How likely is rain, given wet grass? */
#include <mrf/mrf.h>
#include <stdio.h>
#include <stdlib.h>

static void check(mrf_status status) {
  if (status == MRF_OK) return;
  fprintf(stderr, "rain: %s\n", mrf_last_error());
  exit(1);
}

enum { RAIN, WET }; /* Variables and states are numbered in the order that they are added. */
enum { NO, YES };

int main(void) {
  const char* states[] = {"no", "yes"};
  mrf_model* model;
  check(mrf_model_new(&model));
  check(mrf_model_add_variable(model, "Rain", 2, states));
  check(mrf_model_add_variable(model, "Wet", 2, states));
  check(mrf_model_add_factor(model, (uint32_t[]){RAIN}, 1, (double[]){0.8, 0.2}, 2, MRF_VALUES));
  check(mrf_model_add_factor(model, (uint32_t[]){RAIN, WET}, 2, (double[]){0.9, 0.1, 0.2, 0.8}, 4, MRF_VALUES));

  mrf_host* host;
  mrf_session* session;
  mrf_result* result;
  check(mrf_host_new(NULL, &host));
  check(mrf_session_open(host, model, NULL, &session));
  check(mrf_result_new(&result));

  const int32_t evidence[] = {[RAIN] = MRF_UNOBSERVED, [WET] = YES};
  const mrf_request request = {.size = sizeof request, .outputs = MRF_MARGINALS, .evidence = evidence};
  const uint64_t rain_yes = mrf_model_graph(model)->state_starts[RAIN] + YES;
  check(mrf_session_run(session, &request, result));
  printf("P(rain | wet) = %.4f\n", mrf_result_answer(result)->marginals[rain_yes]);

  const mrf_setting chains = {"chains", "8"};
  const mrf_backend_options gibbs = {.size = sizeof gibbs, .name = "gibbs", .settings = &chains, .setting_count = 1};
  check(mrf_session_use(session, &gibbs, NULL));
  check(mrf_session_run(session, &request, result));
  printf("%s says %.1f\n", mrf_result_backend(result), mrf_result_answer(result)->marginals[rain_yes]);

  mrf_result_free(result);
  mrf_session_free(session);
  mrf_host_free(host);
  mrf_model_free(model);
  return 0;
}
