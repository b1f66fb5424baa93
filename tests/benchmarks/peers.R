# Times the R peers on the PBC trial and prints one CSV row for each. A peer that is not installed is left out.
# Usage: Rscript peers.R DATA_FOLDER
suppressMessages(library(survival))
folder <- commandArgs(trailingOnly = TRUE)[1]
people <- read.csv(file.path(folder, "pbc_subjects.csv"))
visits <- merge(read.csv(file.path(folder, "pbc_visits.csv")), people[c("id", "drug", "years", "death")])
visits <- visits[order(visits$id, visits$year), ]
visits$y <- log(visits$bilirubin)

labs <- read.csv(file.path(folder, "pbc_labs.csv"))

# In nanoseconds a subject. An error of -1 is unknown.
write_row <- function(row, contender, seconds, subjects = nrow(people), error = -1) {
  cat(sprintf('"%s",%d,"%s",%g,%g\n', row, subjects, contender, 1e9 * seconds / subjects, error))
}

# The best of a few runs. The error is that of the maximised log-likelihood.
# A peer that fails gets a message and no row.
report <- function(row, contender, compute, exact = NA, subjects = nrow(people), calls = 1, runs = 2) tryCatch({
  seconds <- Inf
  for (run in seq_len(runs)) {
    seconds <- min(seconds, system.time(for (call in seq_len(calls)) value <- compute())[["elapsed"]] / calls)
  }
  write_row(row, contender, seconds, subjects, if (is.na(exact)) -1 else abs(value - exact))
}, error = function(e) message(contender, " failed on ", row, ": ", conditionMessage(e)))

report("fit, no marker", "survreg", function() survreg(Surv(years, death) ~ drug, people)$loglik[2], calls = 100)

if (suppressMessages(require(JM))) {
  by_jm <- function(fixed = y ~ year, random = ~ year | id, method = "weibull-PH-aGH", ...) {
    mixed <- eval(bquote(lme(.(fixed), random = .(random), data = visits)))
    jointModel(mixed, coxph(Surv(years, death) ~ drug, people, x = TRUE), timeVar = "year", method = method, ...)
  }
  report("fit, default", "JM", function() by_jm()$logLik, -1919.2130767829997)
  slope <- list(fixed = ~1, indFixed = 2, random = ~1, indRandom = 2)
  report("fit, value and slope", "JM", function() by_jm(parameterization = "both", derivForm = slope)$logLik, -1914.5108248200222, runs = 1)
  area <- list(fixed = ~ 0 + year + I(year^2 / 2), indFixed = 1:2, random = ~ 0 + year + I(year^2 / 2), indRandom = 1:2)
  report("fit, area link", "JM", function() by_jm(parameterization = "slope", derivForm = area), runs = 1)
  report("fit, spline mean", "JM", function() by_jm(y ~ ns(year, knots = c(1, 4), Boundary.knots = c(0, 14.2))), runs = 1)
  report("fit, piecewise baseline", "JM", function() by_jm(method = "piecewise-PH-aGH", knots = c(2, 4, 6, 9)), runs = 1)
  report("fit, spline baseline", "JM", function() by_jm(method = "spline-PH-aGH", knots = c(3, 7)), runs = 1)
  report("fit, three random effects", "JM", function() by_jm(y ~ year + I(year^2), ~ year + I(year^2) | id), runs = 1)

  # JM takes competing risks only with spline baselines.
  report("fit, one marker, two causes", "JM", runs = 1, function() {
    outcome <- ifelse(people$death == 1, "death", ifelse(people$transplant == 1, "transplant", "alive"))
    long <- crLong(cbind(people, outcome), "outcome", "alive")
    cox <- coxph(Surv(years, status2) ~ (drug + age) * strata + strata(strata), long, x = TRUE)
    jointModel(lme(y ~ year, random = ~ year | id, data = visits), cox, timeVar = "year", method = "spline-PH-aGH",
               interFact = list(value = ~strata, data = long), CompRisk = TRUE)
  })

  fit <- by_jm()
  patient <- visits[visits$id == 2 & visits$year <= 2, ]
  by_survfit <- function(simulate) function() survfitJM(fit, patient, simulate = simulate, survTimes = c(3, 5, 8, 10), last.time = 2)
  report("predict survival", "JM plug-in", by_survfit(FALSE), subjects = 1, calls = 50)
  report("predict survival with intervals", "JM Monte Carlo", by_survfit(TRUE), subjects = 1, calls = 5)
}

# This maximises a lower bound, so its value has no error to report.
if (suppressMessages(require(VAJointSurv))) {
  by_va <- function(markers, causes, covariates = c("drug", "age")) function() {
    marker <- function(name) {
      labs$y <- log(labs[[name]])
      marker_term(y ~ 1, id = id, data = labs, time_fixef = poly_term(year, degree = 1, raw = TRUE),
                  time_rng = poly_term(year, degree = 1, raw = TRUE, intercept = TRUE))
    }
    event <- function(cause) {
      people$entry <- 0
      people$status <- people[[cause]]
      formula <- reformulate(covariates, quote(Surv(entry, years, status)))
      surv_term(formula, id = id, data = people, time_fixef = poly_term(years, degree = 1, raw = TRUE, use_log = TRUE))
    }
    model <- joint_ms_ptr(markers = lapply(markers, marker), survival_terms = lapply(causes, event), max_threads = 1L)
    best <- joint_ms_opt(model, par = joint_ms_start_val(model))
    joint_ms_hess(model, par = best$par)
    -best$value
  }
  three <- c("bilirubin", "albumin", "prothrombin")
  both <- c("death", "transplant")
  report("fit, default", "VAJointSurv", by_va("bilirubin", "death", "drug"), runs = 3)
  report("fit, one marker, two causes", "VAJointSurv", by_va("bilirubin", both))
  report("fit, three markers", "VAJointSurv", by_va(three, "death"), runs = 1)
  report("fit, three markers, two causes", "VAJointSurv", by_va(three, both), runs = 1)
}

report("fit, log-normal with no marker", "survreg", calls = 100,
       function() survreg(Surv(years, death) ~ drug + age, people, dist = "lognormal"))
report("fit, strata and robust errors with no marker", "survreg", calls = 50,
       function() survreg(Surv(years, death) ~ age + drug + strata(drug), people, robust = TRUE))
cgd <- read.csv(file.path(folder, "cgd_episodes.csv"))
report("fit, recurrent events with a frailty", "coxph", subjects = length(unique(cgd$id)), calls = 5,
       function() coxph(Surv(start, stop, infection) ~ interferon + age + frailty(id, distribution = "gaussian"), cgd))
people$status <- factor(people$death + 2 * people$transplant, 0:2, c("alive", "death", "transplant"))
report("Aalen-Johansen curves", "survfit", calls = 20, function() survfit(Surv(years, status) ~ drug, people))

if (suppressMessages(require(riskRegression) && require(prodlim))) {
  data.table::setDTthreads(1)
  set.seed(1)
  for (count in c(1e3, 1e6)) {
    risk <- runif(count)
    when <- rexp(count, -log1p(-risk))
    scored <- data.frame(time = pmin(when, runif(count, 0, 3)))
    scored$event <- as.integer(scored$time == when)
    report("score given risks", "riskRegression", subjects = count, runs = if (count < 1e6) 3 else 1,
           function() Score(list(risk), Hist(time, event) ~ 1, scored, times = 1, null.model = FALSE, cens.model = "km"))
  }
}

# One chain of its default length, with the separate models that it starts from. Its baseline is a penalised spline.
if (suppressMessages(require(JMbayes2) && requireNamespace("posterior"))) {
  labs <- merge(labs, people[c("id", "drug", "age", "years", "death")])
  labs <- labs[order(labs$id, labs$year), ]
  lines <- function(names) lapply(names, function(name) {
    eval(bquote(lme(log(.(as.name(name))) ~ year, labs, ~ year | id, control = lmeControl(opt = "optim"))))
  })
  deaths <- coxph(Surv(years, death) ~ drug + age, people)
  sample_by_jm <- function(markers, events = deaths, ...) jm(events, markers, time_var = "year", n_chains = 1, cores = 1, ...)
  # The one run gives the time of a fit and that of 1,000 effective draws.
  report_both <- function(fit_row, draws_row, names) {
    seconds <- system.time(fit <- sample_by_jm(lines(names)))[["elapsed"]]
    kept <- grep("^(gammas|alphas|betas|sigmas|D)", names(fit$mcmc), value = TRUE)
    draws <- do.call(cbind, lapply(fit$mcmc[kept], function(chains) as.matrix(chains[[1]])))
    effective <- min(apply(draws, 2, posterior::ess_bulk), apply(draws, 2, posterior::ess_tail), na.rm = TRUE)
    write_row(fit_row, "JMbayes2", seconds)
    write_row(draws_row, "JMbayes2", seconds * 1000 / effective)
    fit
  }
  one <- report_both("fit, penalised baseline", "1,000 effective draws, one marker", "bilirubin")
  three <- c("bilirubin", "albumin", "prothrombin")
  invisible(report_both("fit, three markers", "1,000 effective draws, three markers", three))
  report("fit, a Gaussian and a binary marker", "JMbayes2", runs = 1, function() {
    sample_by_jm(c(lines("bilirubin"), list(mixed_model(hepatomegaly ~ year, ~ 1 | id, labs, binomial()))))
  })
  report("AUC from a fit", "JMbayes2", runs = 1, function() tvAUC(one, labs, Tstart = 2, Thoriz = 5, cores = 1))

  # A prediction takes a fixed number of draws from the chain, so a short one will do.
  by_cause <- crisk_setup(people, statusVar = "status", censLevel = "alive", nameStrata = "cause")
  competing <- coxph(Surv(years, status2) ~ (drug + age):strata(cause), by_cause)
  seen <- labs[labs$id == 2 & labs$year <= 2, ]
  at_risk <- transform(by_cause[by_cause$id == 2, ], years = 2, status2 = 0)
  patient <- list(newdataL = seen, newdataE = merge(at_risk, seen[1, c("id", "year", three)]))
  for (count in c(1, 3)) {
    links <- reformulate(sprintf("value(log(%s)):cause", three[seq_len(count)]))
    fit <- sample_by_jm(lines(three[seq_len(count)]), competing, functional_forms = links, n_iter = 400, n_burnin = 200)
    report(paste("predict incidence with intervals,", if (count == 1) "one marker" else "three markers"), "JMbayes2",
           subjects = 1, function() predict(fit, patient, process = "event", times = c(3, 5, 8, 10), cores = 1))
  }
}
