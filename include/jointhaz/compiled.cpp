// The one source file of jointhaz::compiled. It and every file that uses it are compiled with -DJOINTHAZ_COMPILED.

#include "jointhaz/detail/engine.hpp"

namespace jointhaz {

template void save<>(const fitted_model&, std::ostream&);
template fitted_model load_model<>(std::istream&, const joint_model&);
template subject_hazard joint_fit::hazard_model<>(Eigen::Index, const std::string&) const;
template simulated_study simulate_study<>(const joint_model&, const joint_parameters&, const study_design&,
                                          std::uint64_t, threads);

template landmark_study at_landmark<>(const subjects&, const visits&, const time_list&);
template std::vector<Eigen::Index> rows_at_risk<>(const subjects&, double, const std::string&);
template Eigen::ArrayXXd predict_risks<>(const fitted_model&, const subjects&, const visits&, double,
                                         const horizon_list&, const std::string&, const marginal_options&);
template prediction_scores score_predictions<>(const risk_list&, const subjects&, double, double, const std::string&,
                                               const score_options&);
template std::vector<prediction_scores> score_grid<>(const fitted_model&, const subjects&, const visits&,
                                                     const time_list&, const horizon_list&, const std::string&,
                                                     const score_options&);
template prediction_scores compare_predictions<>(const risk_list&, const risk_list&, const subjects&, double, double,
                                                 const std::string&, const score_options&);
template roc_points roc_curve<>(const risk_list&, const subjects&, double, double, const std::string&,
                                const score_options&);
template calibration_result calibration<>(const risk_list&, const subjects&, double, double, const std::string&,
                                          const calibration_options&);
template cross_validation cross_validate<>(const fitted_model&, const subjects&, const visits&, const time_list&,
                                           const horizon_list&, const std::string&, const resampling_options&);
template bootstrap_result bootstrap<>(const fitted_model&, const subjects&, const visits&, const time_list&,
                                      const horizon_list&, const std::string&, const resampling_options&);
template group_curves average_survival<>(const fitted_model&, const subjects&, const time_list&, const group_options&);
template group_curves average_incidence<>(const fitted_model&, const subjects&, const time_list&, const std::string&,
                                          const group_options&);
template group_curves average_marker<>(const fitted_model&, const subjects&, const time_list&, const std::string&,
                                       const group_options&);
template group_curves kaplan_meier<>(const subjects&, const time_list&, const group_options&);
template group_curves aalen_johansen<>(const subjects&, const time_list&, const std::string&, const group_options&);
template prediction_band predict_in_windows<>(const subjects&, const visits&, const after_landmark&,
                                              const prediction_call&);
template score_estimate integrated_brier_score<>(const Eigen::ArrayXXd&, const subjects&, double, const horizon_list&,
                                                 const std::string&, const score_options&);
template joint_posterior sample_posterior<>(const subjects&, const visits&, const joint_model&,
                                            const posterior_options&);
template prediction_band credible_band<>(const posterior_draws&,
                                         const std::function<Eigen::ArrayXXd(const fitted_model&)>&, double,
                                         const credible_options&);
template prediction_band predict_marker<>(const posterior_draws&, const subjects&, const visits&, const time_list&,
                                          const std::string&, double, const credible_options&);
template simulated_study simulate_study<>(const posterior_draws&, const study_design&, std::uint64_t, threads);
template void save<>(const posterior_draws&, std::ostream&);
template posterior_draws load_posterior<>(std::istream&, const joint_model&);
template Eigen::MatrixXd pointwise_log_likelihood<>(const joint_posterior&);
template predictive_accuracy waic<>(const Eigen::MatrixXd&);
template predictive_accuracy leave_one_out<>(const Eigen::MatrixXd&);
template predictive_accuracy waic<>(const joint_posterior&);
template predictive_accuracy leave_one_out<>(const joint_posterior&);
template std::shared_ptr<const detail::log_prior> detail::penalty_from<>(const prior_set&, const study&);

}  // namespace jointhaz
