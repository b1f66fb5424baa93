as_survreg <- function(formula, data) {
  near(logLik(joint_model(formula, subjects = data)), logLik(survreg(formula, data)), 1e-6)
}
as_survreg(Surv(years, status == 2) ~ drug * factor(stage > 2) + ns(age, 2), patients)
as_survreg(Surv(years, status == 2, type = "left") ~ age, patients)
yearly <- transform(patients, from = ifelse(years < 1, NA, floor(years)),
                    to = ifelse(status == 2, floor(years) + 1, NA))
as_survreg(Surv(from, to, type = "interval2") ~ sex, subset(yearly, !is.na(from) | !is.na(to)))
near(logLik(joint_model(Surv(years, status == 2) ~ strata(sex), subjects = patients)),
     logLik(survreg(Surv(years, status == 2) ~ sex + strata(sex), patients)), 1e-6)

# Weights, and clusters.
weighted <- joint_model(death, subjects = patients, weights = stage)
near(logLik(weighted), logLik(survreg(death, patients, weights = stage)), 1e-6)
clustered <- joint_model(Surv(years, status == 2) ~ age + cluster(id %% 30), subjects = patients)
near(vcov(clustered)["log_rho", "log_rho"],
     vcov(survreg(Surv(years, status == 2) ~ age, patients, cluster = id %% 30))[3, 3], 1e-6)

# Without markers, competing causes are separate models.
causes <- joint_model(list(death = Surv(years, outcome) ~ drug, transplant = ~ age), subjects = patients)
near(logLik(causes), logLik(survreg(death, patients)) + logLik(survreg(Surv(years, status == 1) ~ age, patients)), 1e-6)

# Splitting follow-up into rows changes nothing, with a delayed entry or without.
rows <- survSplit(Surv(years, status == 2) ~ ., patients, cut = c(2, 5), start = "from", end = "to", event = "died",
                  episode = "period")
in_rows <- fit_pbc(Surv(from, to, died) ~ drug, people = rows[sample(nrow(rows)), ])
near(logLik(in_rows), logLik(fit), 1e-6)
by_id <- function(object) with(predict(object, landmark = 3, times = 7), estimate[order(id)])
near(by_id(in_rows), by_id(fit), 1e-5)
late <- subset(patients, years > 2)
entered <- fit_pbc(Surv(rep(2, length(id)), years, status == 2) ~ drug, people = late,
                   seen = subset(visits, id %in% late$id))
near(logLik(fit_pbc(people = late, seen = subset(visits, id %in% late$id), entry = 2)), logLik(entered), 1e-8)
near(logLik(fit_pbc(Surv(from, to, died) ~ drug, people = subset(rows, from >= 2),
                    seen = subset(visits, id %in% late$id))), logLik(entered), 1e-6)

# A piecewise-constant hazard is a Poisson regression on those rows.
steps <- joint_model(Surv(from, to, died) ~ age + drug:I(period > 1), subjects = rows, id = "id",
                     baseline = baseline_hazard("piecewise_constant", knots = c(2, 5)))
poisson <- glm(died ~ 0 + factor(period) + age + drug:I(period > 1) + offset(log(to - from)), poisson, rows)
near(coef(steps), coef(poisson), 1e-4)

# An effect that varies with time: under a Gompertz baseline each sex then has its own.
varying <- joint_model(Surv(years, status == 2) ~ sex + sex:t, subjects = patients, time = "t", baseline = "gompertz")
near(logLik(varying),
     logLik(joint_model(Surv(years, status == 2) ~ strata(sex), subjects = patients, baseline = "gompertz")), 1e-6)

# Links. A line's change over a year is its slope, except in the first year.
sloped <- fit_pbc(links = c("value", "slope"))
near(logLik(sloped), -1914.5108, 5e-5)
near(logLik(fit_pbc(links = ~ lagged(bili, 0) + slope(value(bili)))), logLik(sloped), 1e-6)
near(logLik(fit_pbc(links = ~ value() + value():sex)), logLik(fit_pbc(links = ~ value():sex)), 1e-6)
stopifnot("alpha:year" %in% names(coef(fit_pbc(links = ~ value() + value():year))))

# Recurrent events and transitions.
infections <- joint_model(Surv(tstart, tstop, status) ~ treat + age, subjects = cgd, id = "id", frailty = TRUE)
near(exp(coef(infections)["gamma[treatrIFN-g]"]), 0.35, 0.005)
drawn <- simulate(infections, seed = 1)[[1]]$subjects
stopifnot(joint_model(Surv(.start, .stop, .status) ~ treat + age, subjects = drawn, id = "id",
                      frailty = TRUE)$converged)
child <- predict(infections, subset(cgd, id == 1), times = 700, type = "events")
stopifnot(child$landmark == 414, child$estimate > 0)

ill <- subset(mgus2, pstat == 1 & ptime < futime)
course <- rbind(with(subset(mgus2, pstat == 0 | ptime < futime),
                     data.frame(id, start = 0, stop = ptime, from = "well", to = ifelse(pstat == 1, 1, 2 * death))),
                with(ill, data.frame(id, start = ptime, stop = futime, from = "ill", to = 2 * death)))
course$to <- factor(course$to, 0:2, c("censored", "ill", "dead"))
states <- joint_model(Surv(start, stop, to) ~ 1, subjects = course, id = "id", istate = from,
                      clock = list("ill->dead" = "gap"))
each <- function(state, next_state) {
  logLik(survreg(Surv(stop - start, to == next_state) ~ 1, subset(course, from == state)))
}
near(logLik(states), each("well", "ill") + each("well", "dead") + each("ill", "dead"), 1e-5)
chances <- sapply(c("well", "ill", "dead"), function(state) predict(states, data.frame(id = 1), times = 60,
                                                                    type = "state", state = state)$estimate)
near(sum(chances), 1, 1e-3)
drawn <- simulate(states, seed = 1)[[1]]$subjects
stopifnot(joint_model(Surv(.start, .stop, .status) ~ 1, subjects = drawn, id = "id", istate = .istate)$converged)
