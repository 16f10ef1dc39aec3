//! Which model the next run uses, and what it is compared with.

use leptos::prelude::*;
use web_sys::File;
use whosenorm_api::catalogue::for_pictures;
use whosenorm_api::http::ModelChoice;
use whosenorm_api::listing::{Listing, OfferedAdapter};
use whosenorm_api::origin::{BackendChoice, Numerics, Weights};
use whosenorm_lab::job::{ComparisonTarget, LoadOptions, Setup};

use crate::clients::Server;
use crate::site::Site;

#[derive(Clone, Copy)]
pub struct Models {
    site: Site,
    /// The form for a new run is open on a pack with pictures, so a model that reads only text gives way.
    pub needs_pictures: RwSignal<bool>,
    /// `None` until the user picks one.
    pub model: RwSignal<Option<String>>,
    /// If there are any, they are the model.
    pub model_files: RwSignal<Vec<File>, LocalStorage>,
    /// One of the site's, by name. It counts only while its model is chosen.
    pub adapter: RwSignal<Option<String>>,
    /// If there are any, they are the adapter.
    pub adapter_files: RwSignal<Vec<File>, LocalStorage>,
    pub weights: RwSignal<Weights>,
    pub backend: RwSignal<BackendChoice>,
    /// It counts only while [`Self::offers_numerics`].
    pub numerics: RwSignal<Numerics>,
    pub comparison_target: RwSignal<ComparisonTarget>,
}

impl Models {
    pub fn new(site: Site) -> Self {
        Self {
            site,
            needs_pictures: RwSignal::default(),
            model: RwSignal::default(),
            model_files: RwSignal::new_local(Vec::new()),
            adapter: RwSignal::default(),
            adapter_files: RwSignal::new_local(Vec::new()),
            weights: RwSignal::new(Weights::Q8_0),
            backend: RwSignal::new(BackendChoice::Auto),
            numerics: RwSignal::default(),
            comparison_target: RwSignal::new(ComparisonTarget::FullPrecision),
        }
    }

    /// The user's own files cannot be opened again without them.
    pub fn restore(self, Setup { options, comparison_target, before_and_after, .. }: &Setup) {
        self.model.set(options.model.clone());
        self.weights.set(options.weights);
        self.backend.set(options.backend);
        self.numerics.set(options.numerics);
        if before_and_after.is_none() {
            self.adapter.set(options.adapter.clone());
            self.comparison_target.set(*comparison_target);
        }
    }

    pub fn model_name(self) -> String {
        let chosen = self.model.get().unwrap_or_else(|| self.site.first_model());
        match self.needs_pictures.get() {
            true => for_pictures(&chosen, &self.site.mirrored.read()).into(),
            false => chosen,
        }
    }

    /// `wanted`, unless the chosen model is from this site and the site cannot give it so.
    pub fn usable_weights(self, wanted: Weights) -> Weights {
        if !self.model_files.read().is_empty() {
            return wanted;
        }
        self.site.held_weights.read().nearest(&self.model_name(), wanted)
    }

    /// Only the CPU rounds activations, and only for quantized weights.
    pub fn offers_numerics(self) -> bool {
        self.backend.get() == BackendChoice::Cpu
            && self.usable_weights(self.weights.get()) != Weights::Full
    }

    /// The endpoint's model, or else the server's first model other than the one chosen here.
    pub fn other_model(self) -> Option<String> {
        let health = self.site.health()?;
        if self.site.has_endpoint() {
            return Some(health.model.name);
        }
        health.models.into_iter().find(|name| *name != self.model_name())
    }

    /// What is picked now. Without a server, there is no comparison target.
    pub fn setup(self, comparison_target: ComparisonTarget) -> Setup {
        let same = Some(self.model_name()).filter(|name| self.site.mirrored.read().contains(name));
        let comparison_target = match comparison_target {
            _ if !self.site.can_use_server() => ComparisonTarget::Nothing,
            ComparisonTarget::FullPrecision | ComparisonTarget::SameWeights
                if self.site.has_endpoint() =>
            {
                ComparisonTarget::OtherModel
            }
            comparison_target => comparison_target,
        };
        Setup {
            options: LoadOptions {
                model: Some(self.model_name()),
                weights: self.usable_weights(self.weights.get()),
                backend: self.backend.get(),
                numerics: if self.offers_numerics() {
                    self.numerics.get()
                } else {
                    Numerics::Exact
                },
                adapter: self.adapter_name(),
                fallback: true,
                ..LoadOptions::default()
            },
            own_file: self.model_files.read().first().map(File::name),
            own_adapter: !self.adapter_files.read().is_empty(),
            comparison_target,
            before_and_after: None,
            server_model: if comparison_target == ComparisonTarget::OtherModel {
                self.other_model()
            } else {
                same
            },
        }
    }

    /// The same setup, with a model that reads pictures if its own does not.
    pub fn for_pictures(self, mut setup: Setup) -> Setup {
        let (chosen, at_hand) = (setup.options.model.clone(), self.site.mirrored.get_untracked());
        let chosen = chosen.unwrap_or_default();
        let model = for_pictures(&chosen, &at_hand).to_owned();
        if model != chosen && setup.own_file.is_none() {
            let options = &mut setup.options;
            options.weights =
                self.site.held_weights.read_untracked().nearest(&model, options.weights);
            (options.model, options.adapter) = (Some(model.clone()), None);
            (setup.server_model, setup.own_adapter) = (Some(model), false);
        }
        setup
    }

    /// The site's adapters for the chosen model.
    pub fn fitting_adapters(self) -> Vec<Listing> {
        let fits = |adapter: &OfferedAdapter| {
            adapter.base == self.model_name() && self.model_files.read().is_empty()
        };
        self.site.adapters.get().into_iter().filter(fits).map(|adapter| adapter.listing).collect()
    }

    pub fn adapter_name(self) -> Option<String> {
        let is_offered =
            |name: &String| self.fitting_adapters().iter().any(|listing| listing.model == *name);
        self.adapter.get().filter(|name| is_offered(name) && self.adapter_files.read().is_empty())
    }

    /// The server, with the setup's adapter if it has that one, and else with none.
    pub fn server_for(self, setup: &Setup, weights: Weights) -> Server {
        let server_adapter = untrack(|| self.site.health())
            .and_then(|health| health.model.adapter)
            .map(|adapter| adapter.name);
        let adapter = server_adapter.filter(|name| {
            setup.comparison_target != ComparisonTarget::OtherModel
                && setup.options.adapter.as_ref() == Some(name)
        });
        let (model, adapter) = (setup.server_model.clone(), Some(adapter.unwrap_or_default()));
        Server {
            choice: ModelChoice { model, weights: Some(weights), adapter },
            key: self.site.key.get_untracked(),
        }
    }
}
