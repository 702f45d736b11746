"""The estimators, and their parameters, that a model file may name."""

PARAMETERS = {
    "sklearn.linear_model.LinearRegression": ("fit_intercept copy_X tol positive"),
    "sklearn.linear_model.Ridge": ("alpha fit_intercept copy_X max_iter tol solver positive random_state"),
    "sklearn.linear_model.RidgeCV": (
        "alphas fit_intercept scoring cv gcv_mode store_cv_results alpha_per_target"
    ),
    "sklearn.linear_model.Lasso": (
        "alpha fit_intercept copy_X max_iter tol warm_start positive random_state selection"
    ),
    "sklearn.linear_model.ElasticNet": (
        "alpha l1_ratio fit_intercept max_iter copy_X tol warm_start positive random_state selection"
    ),
    "sklearn.linear_model.LassoCV": (
        "eps alphas fit_intercept max_iter tol copy_X cv positive random_state selection"
    ),
    "sklearn.linear_model.ElasticNetCV": (
        "l1_ratio eps alphas fit_intercept max_iter tol cv copy_X positive random_state selection"
    ),
    "sklearn.linear_model.LassoLars": (
        "alpha fit_intercept max_iter eps copy_X fit_path positive jitter random_state"
    ),
    "sklearn.linear_model.BayesianRidge": (
        "max_iter tol alpha_1 alpha_2 lambda_1 lambda_2 alpha_init lambda_init compute_score"
        " fit_intercept copy_X"
    ),
    "sklearn.linear_model.ARDRegression": (
        "max_iter tol alpha_1 alpha_2 lambda_1 lambda_2 compute_score threshold_lambda fit_intercept copy_X"
    ),
    "sklearn.linear_model.HuberRegressor": ("epsilon max_iter alpha warm_start fit_intercept tol"),
    "sklearn.linear_model.SGDRegressor": (
        "loss penalty alpha l1_ratio fit_intercept max_iter tol shuffle epsilon random_state"
        " learning_rate eta0 power_t early_stopping validation_fraction n_iter_no_change warm_start"
        " average"
    ),
    "sklearn.linear_model.OrthogonalMatchingPursuit": ("n_nonzero_coefs tol fit_intercept"),
    "sklearn.cross_decomposition.PLSRegression": ("n_components scale max_iter tol copy"),
    "sklearn.dummy.DummyRegressor": ("strategy constant quantile"),
    "sklearn.kernel_ridge.KernelRidge": ("alpha kernel gamma degree coef0"),
    "sklearn.gaussian_process.GaussianProcessRegressor": (
        "alpha optimizer normalize_y copy_X_train random_state"
    ),
    "sklearn.svm.SVR": ("kernel degree gamma coef0 tol C epsilon shrinking max_iter"),
    "sklearn.svm.NuSVR": ("nu C kernel degree gamma coef0 shrinking tol max_iter"),
    "sklearn.svm.LinearSVR": (
        "epsilon tol C loss fit_intercept intercept_scaling dual random_state max_iter"
    ),
    "sklearn.neighbors.KNeighborsRegressor": ("n_neighbors weights algorithm leaf_size p metric"),
    "sklearn.neighbors.RadiusNeighborsRegressor": ("radius weights algorithm leaf_size p metric"),
    "sklearn.neural_network.MLPRegressor": (
        "loss hidden_layer_sizes activation solver alpha batch_size learning_rate learning_rate_init"
        " power_t max_iter shuffle random_state tol warm_start momentum nesterovs_momentum early_stopping"
        " validation_fraction beta_1 beta_2 epsilon n_iter_no_change max_fun"
    ),
    "sklearn.tree.DecisionTreeRegressor": (
        "criterion splitter max_depth min_samples_split min_samples_leaf min_weight_fraction_leaf"
        " max_features random_state max_leaf_nodes min_impurity_decrease ccp_alpha"
    ),
    "sklearn.tree.ExtraTreeRegressor": (
        "criterion splitter max_depth min_samples_split min_samples_leaf min_weight_fraction_leaf"
        " max_features random_state min_impurity_decrease max_leaf_nodes ccp_alpha"
    ),
    "sklearn.ensemble.RandomForestRegressor": (
        "n_estimators criterion max_depth min_samples_split min_samples_leaf min_weight_fraction_leaf"
        " max_features max_leaf_nodes min_impurity_decrease bootstrap oob_score random_state warm_start"
        " ccp_alpha max_samples"
    ),
    "sklearn.ensemble.ExtraTreesRegressor": (
        "n_estimators criterion max_depth min_samples_split min_samples_leaf min_weight_fraction_leaf"
        " max_features max_leaf_nodes min_impurity_decrease bootstrap oob_score random_state warm_start"
        " ccp_alpha max_samples"
    ),
    "sklearn.ensemble.GradientBoostingRegressor": (
        "loss learning_rate n_estimators subsample criterion min_samples_split min_samples_leaf"
        " min_weight_fraction_leaf max_depth min_impurity_decrease random_state max_features alpha"
        " max_leaf_nodes warm_start validation_fraction n_iter_no_change tol ccp_alpha"
    ),
    "sklearn.ensemble.HistGradientBoostingRegressor": (
        "loss quantile learning_rate max_iter max_leaf_nodes max_depth min_samples_leaf l2_regularization"
        " max_features max_bins warm_start early_stopping scoring validation_fraction n_iter_no_change tol"
        " random_state"
    ),
    "sklearn.ensemble.AdaBoostRegressor": ("estimator n_estimators learning_rate loss random_state"),
    "sklearn.ensemble.BaggingRegressor": (
        "estimator n_estimators max_samples max_features bootstrap bootstrap_features oob_score"
        " warm_start random_state"
    ),
    "sklearn.ensemble.VotingRegressor": ("estimators weights"),
    "sklearn.ensemble.StackingRegressor": ("estimators final_estimator cv passthrough"),
    "sklearn.pipeline.Pipeline": ("steps"),
    "sklearn.compose.TransformedTargetRegressor": ("regressor transformer check_inverse"),
    "sklearn.model_selection.GridSearchCV": (
        "estimator param_grid scoring refit cv error_score return_train_score"
    ),
    "sklearn.model_selection.RandomizedSearchCV": (
        "estimator param_distributions n_iter scoring refit cv random_state error_score return_train_score"
    ),
    "sklearn.preprocessing.StandardScaler": ("copy with_mean with_std"),
    "sklearn.preprocessing.MinMaxScaler": ("feature_range copy clip"),
    "sklearn.preprocessing.MaxAbsScaler": ("copy clip"),
    "sklearn.preprocessing.RobustScaler": ("with_centering with_scaling quantile_range copy unit_variance"),
    "sklearn.preprocessing.Normalizer": ("norm copy"),
    "sklearn.preprocessing.PowerTransformer": ("method standardize copy"),
    "sklearn.preprocessing.QuantileTransformer": (
        "n_quantiles output_distribution ignore_implicit_zeros subsample random_state copy"
    ),
    "sklearn.preprocessing.PolynomialFeatures": ("degree interaction_only include_bias order"),
    "sklearn.impute.SimpleImputer": ("missing_values strategy fill_value copy keep_empty_features"),
    "sklearn.feature_selection.VarianceThreshold": ("threshold"),
    "sklearn.decomposition.PCA": (
        "n_components copy whiten svd_solver tol iterated_power n_oversamples power_iteration_normalizer"
        " random_state"
    ),
    "sklearn.decomposition.TruncatedSVD": (
        "n_components algorithm n_iter n_oversamples power_iteration_normalizer random_state tol"
    ),
    "sklearn.decomposition.KernelPCA": (
        "n_components kernel gamma degree coef0 alpha fit_inverse_transform eigen_solver remove_zero_eig"
        " random_state copy_X"
    ),
    "sklearn.kernel_approximation.Nystroem": ("kernel gamma coef0 degree n_components random_state"),
    "sklearn.kernel_approximation.RBFSampler": ("gamma n_components random_state"),
    "gostyle.learn.PCA": ("n_components cutoff whiten solver random_state"),
    "gostyle.learn.KNNRegressor": ("n_neighbors weights bandwidth"),
    "gostyle.learn.RPropRegressor": (
        "hidden max_iter tol weight_decay augment augment_parents early_stopping validation_fraction"
        " n_iter_no_change random_state"
    ),
    "gostyle.learn.RBFNetwork": (
        "centers radii weight_decay bcm init_noise max_iter tune_units random_state"
    ),
    "gostyle.learn.RBFCommitteeRegressor": (
        "n_centers radius_scales metrics pca network noise bootstrap max_samples max_members weighting"
        " shrinkage select_experts random_state"
    ),
}
"""The space-separated parameters that may differ from their defaults, by each class's public import path."""

EXECUTION_PARAMETERS = frozenset({"cache_size", "memory", "n_jobs", "pre_dispatch", "verbose", "workers"})
"""These control how a fit runs and not its result, so they are neither saved nor loaded."""
