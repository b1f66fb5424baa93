// The library's tables, from the lists that R/tables.R makes. Rcpp's numeric vectors serve as columns.
#pragma once

#include "values.hpp"

namespace glue {

[[nodiscard]] inline jh::covariate_table columns_of(const fields& table, const char* name) {
  return table.each<NumericVector>(name);
}

[[nodiscard]] inline jh::subjects outcomes_of(const fields& table) {
  const strings id = table.texts("id");
  const strings causes = table.texts("causes");
  const strings names = fields{table["covariates"]}.names();
  const jh::covariate_table x = columns_of(table, "covariates");
  const NumericVector time = table.numbers("time");
  const NumericVector cause = table.numbers("cause");
  if (!table.has("start")) {
    const NumericVector upper = table.numbers("upper");
    return causes.empty() ? jh::subjects::between(id, time, upper, x, names)
                          : jh::subjects::between_by_cause(id, time, upper, cause, causes, x, names);
  }
  const NumericVector start = table.numbers("start");
  if (table.has("from"))
    return jh::subjects::transitions(id, start, time, table.texts("from"), table.texts("to"), x, names);
  return causes.empty() ? jh::subjects::episodes(id, start, time, cause, x, names)
                        : jh::subjects::episodes_by_cause(id, start, time, cause, causes, x, names);
}

[[nodiscard]] inline jh::subjects subjects_of(const fields& table) {
  jh::subjects people = outcomes_of(table);
  if (table.has("entry")) people = people.with_entry(table.numbers("entry"));
  if (table.has("weights")) people = people.with_weights(table.numbers("weights"));
  for (const fields& strata : table.each("strata")) {
    const std::string name = strata.text("name");
    people = strata.flag("changes")
                 ? people.with_history(name, table.texts("id"), table.numbers("start"), strata.texts("levels"))
                 : people.with_factor(name, strata.texts("levels"));
  }
  return people;
}

[[nodiscard]] inline jh::visits visits_of(const fields& table) {
  if (!table.has("id")) return {};
  const strings id = table.texts("id");
  const NumericVector time = table.numbers("time");
  const strings markers = fields{table["markers"]}.names();
  jh::visits measured = markers[0].empty() ? jh::visits{id, time, table.each<NumericVector>("markers")[0]}
                                           : jh::visits{id, time, columns_of(table, "markers"), markers};
  if (!table.has("covariates")) return measured;
  return measured.with_covariates(columns_of(table, "covariates"), fields{table["covariates"]}.names());
}

}  // namespace glue
