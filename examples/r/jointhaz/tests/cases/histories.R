# What a prediction takes a subject's history to be: their visits, their entry and their state.

# Without visits, a subject of the fit has their own.
near(predict(fit, patients[2:3, ], landmark = 2, times = 8),
     predict(fit, patients[2:3, ], visits, landmark = 2, times = 8), 0)
near(predict(fit, patients[2, ], window = 1), predict(fit, patients[2, ], visits, window = 1), 0)
near(predict(fit, patients[2, ], data.frame(), landmark = 2, times = 8)$estimate,
     predict(fit, data.frame(id = "new", drug = 1), landmark = 2, times = 8)$estimate, 0)
refused(predict(fit, data.frame(id = 2, drug = 1), times = 8), "Give visits")
refused(predict(fit, transform(patients[2, ], drug = 0), times = 8), "id 2 is an id of the fit's data")
refused(predict(fit, data.frame(id = 2, drug = 0), times = 8), "(converted from warning) id 2 has other covariates")
near(suppressWarnings(predict(fit, data.frame(id = 2, drug = 0), times = 8))$estimate,
     predict(fit, data.frame(id = "new", drug = 0), times = 8)$estimate, 0)
incomplete <- suppressWarnings(fit_pbc(people = transform(patients, drug = replace(drug, 2, NA))))
refused(predict(incomplete, patients[2, ], times = 8), "Give visits")

# Under a Gompertz baseline, the origin of time changes nothing.
entered <- transform(subset(patients, years > 1), entry = id %% 3 / 2)
fit_shifted <- function(shift, ...) {
  fit_pbc(Surv(entry, years, status == 2) ~ drug, baseline = "gompertz", ...,
          people = transform(entered, entry = entry + shift, years = years + shift),
          seen = transform(subset(visits, id %in% entered$id), year = year + shift))
}
unshifted <- fit_shifted(0)
shifted <- fit_shifted(10)
stopifnot(shifted$risk_origin == 10, fit_shifted(10, risk_origin = 9)$risk_origin == 9)
near(logLik(shifted), logLik(unshifted), 1e-5)
new_subject <- data.frame(id = "new", drug = 1)
near(predict(shifted, new_subject, window = 5)$estimate, predict(unshifted, new_subject, window = 5)$estimate, 1e-5)
near(predict(shifted, landmark = 12, times = 15)$estimate, predict(unshifted, landmark = 2, times = 5)$estimate, 1e-5)
near(residuals(unserialize(serialize(shifted, NULL))), residuals(unshifted), 1e-4)
pdf(NULL)
near(plot(shifted, "prediction", new_subject, horizon = 15)$estimate,
     plot(unshifted, "prediction", new_subject, horizon = 5)$estimate, 1e-5)
dev.off()
study <- simulate(shifted, seed = 1)[[1]]
stopifnot(study$subjects$.entry == 10, min(study$visits$year) == 10)
near(study$subjects$.time - 10, simulate(unshifted, seed = 1)[[1]]$subjects$.time, 1e-2)
refused(fit_shifted(10, risk_origin = 11), "risk_origin must not be after any entry")
refused(fit_shifted(10, risk_origin = "10"), "risk_origin must be one number")

# Splitting the follow-up of a late entrant changes no prediction, even at their entry.
rows <- survSplit(Surv(entry, years, status == 2) ~ ., entered, cut = c(2, 5), end = "to", event = "died")
split_fit <- fit_pbc(Surv(entry, to, died) ~ drug, baseline = "gompertz", people = rows,
                     seen = subset(visits, id %in% entered$id))
for (landmark in c(1, 3)) {
  near(predict(split_fit, landmark = landmark, times = 8), predict(unshifted, landmark = landmark, times = 8), 1e-5)
}

# With constant hazards, the state probabilities of the illness-death model have a closed form.
set.seed(1)
rows <- do.call(rbind, lapply(1:200, function(id) {
  illness <- if (id %% 4 == 0) 0 else rexp(1, 0.3)
  early_death <- rexp(1, 0.1)
  end <- min(if (early_death < illness) early_death else illness + rexp(1, 0.4), 6)
  last <- if (end < 6) "dead" else "censored"
  if (illness == 0 || illness >= end) {
    return(data.frame(id, start = 0, end, from = if (illness == 0) "ill" else "well", to = last))
  }
  data.frame(id, start = c(0, illness), end = c(illness, end), from = c("well", "ill"), to = c("ill", last))
}))
rows$to <- factor(rows$to, c("censored", "ill", "dead"))
states <- joint_model(Surv(start, end, to) ~ 1, subjects = rows, id = "id", istate = from,
                      baseline = baseline_hazard("piecewise_constant", df = 1))
get_rate <- function(state, next_state) with(subset(rows, from == state), sum(to == next_state) / sum(end - start))
leaving_rate <- get_rate("well", "ill") + get_rate("well", "dead")
death_rate <- get_rate("ill", "dead")
expected <- c(get_rate("well", "ill") * (exp(-3 * death_rate) - exp(-3 * leaving_rate)) / (leaving_rate - death_rate),
              exp(-3 * death_rate))
predict_illness <- function(subjects, ...) {
  predict(states, subjects, ..., window = 3, type = "state", state = "ill")$estimate
}
near(predict_illness(data.frame(id = 1:2, from = c("well", "ill"))), expected, 1e-4)
near(predict_illness(data.frame(id = 1:2, from = factor(c("well", "ill"))), landmark = 1:2), expected, 1e-4)
near(predict_illness(data.frame(id = 1, from = "ill")), expected[2], 1e-4)
near(predict_illness(data.frame(id = 1, start = 0, end = 1, from = "well", to = "ill")), expected[2], 1e-4)
refused(predict_illness(data.frame(id = 1)), "subjects needs the column for istate = from")
refused(predict_illness(data.frame(id = 1, from = c("well", "ill"))), "needs the columns of Surv(start, end, to)")
near(predict(update(states, istate = rows$from), data.frame(id = 1, from = "ill"), times = 3)$estimate,
     expected[2], 1e-4)
refused(predict_illness(data.frame(id = 1, from = "sick")), "sick")
refused(predict_illness(data.frame(id = 1, from = NA)), "a state is missing")
simulated <- simulate(states, seed = 1)[[1]]$subjects
stopifnot(identical(simulated$.istate[!duplicated(simulated$id)], rows$from[!duplicated(rows$id)]))
