# JMbayes2's fit of the model of examples/five_markers.cpp, with its CPU time. Run from the top of the repository:
#   OPENBLAS_NUM_THREADS=1 Rscript tests/benchmarks/five_markers.R [CHAINS ITERATIONS]
# It has JMbayes2's defaults, but for running the three chains in turn, so that this process is charged for them.
suppressMessages(library(JMbayes2))

effort <- if (length(commandArgs(TRUE)) == 2) as.integer(commandArgs(TRUE)) else c(3L, 3500L)

people <- read.csv("examples/data/pbc_subjects.csv")
labs <- read.csv("examples/data/pbc_labs.csv")
people$status <- factor(people$death + 2 * people$transplant, 0:2, c("alive", "death", "transplant"))
by_cause <- crisk_setup(people, statusVar = "status", censLevel = "alive", nameStrata = "cause")
last <- max(people$years)
curve <- sprintf("ns(year, knots = c(1, 4), Boundary.knots = c(0, %.17g))", last)
on_curve <- function(text) as.formula(gsub("CURVE", curve, text, fixed = TRUE), env = globalenv())
cpu_seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])

separate <- cpu_seconds({
  by_optim <- lmeControl(opt = "optim")
  markers <- list(
    eval(bquote(lme(.(on_curve("log(bilirubin) ~ CURVE")), labs, .(on_curve("~ CURVE | id")), control = by_optim))),
    eval(bquote(lme(.(on_curve("log(ast) ~ CURVE")), labs, .(on_curve("~ CURVE | id")), control = by_optim))),
    lme(albumin ~ year, labs, ~ year | id, control = by_optim),
    eval(bquote(mixed_model(.(on_curve("platelets ~ CURVE")), .(on_curve("~ CURVE | id")), labs, poisson()))),
    mixed_model(spiders ~ year, ~ year | id, labs, binomial()))
  events <- coxph(Surv(years, status2) ~ drug:strata(cause), by_cause)
})
cat("The separate models that it starts from:", separate, "s\n")

joint <- cpu_seconds(
  fit <- jm(events, markers, time_var = "year", which_independent = "all", cores = 1,
            n_chains = effort[1], n_iter = effort[2],
            functional_forms = ~ value(log(bilirubin)):cause + value(log(ast)):cause + value(albumin):cause +
              value(platelets):cause + value(spiders):cause))
cat("jm():", joint, "s\n")
print(summary(fit)$Survival, digits = 3)
