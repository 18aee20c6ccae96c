//! What each client looks at, and which scene that gives it.

use core::mem;

use super::effort::{ENTITY, VISIT};
use super::scene::{Scene, Sphere};
use super::tick::Stage;
use super::{View, World, WorldError};
use crate::feed::wire::ToClient;
use crate::feed::{ClientId, EntityId, Room};

impl World {
    /// Sets what a client may see. Owning an entity does not bring it into view.
    ///
    /// Moving the position of a view that nobody shares is cheap, and takes effect at the next
    /// tick. After any other change, what is out of view goes at once, and the rest streams in.
    pub fn set_view(&mut self, client: ClientId, view: View) -> Result<(), WorldError> {
        if view.radius().is_some_and(|radius| radius < 0.0 || !radius.is_finite()) {
            return Err(WorldError::OutOfBounds);
        }
        let link = self.clients.get(&client).ok_or(WorldError::Gone)?.link;
        match view {
            View::Around { position, .. } => self.check_bounds(position)?,
            View::Following { entity, .. } => {
                let index = self.index(entity)?;
                self.entities[index].followed = true;
            }
            View::Nothing | View::Room(_) => {}
        }
        if self.note_view(client, view) != Some(view)
            && let Some(link) = link
        {
            self.look(link, view);
        }
        Ok(())
    }

    /// Keeps a client's view for when it resumes, and returns the old one.
    pub(super) fn note_view(&mut self, client: ClientId, view: View) -> Option<View> {
        let old = self.client_mut(client).view.replace(view);
        if let Some(View::Following { entity, .. }) = old {
            self.followers.remove(&(entity, client));
        }
        if let View::Following { entity, .. } = view {
            self.followers.insert((entity, client));
        }
        old
    }

    /// Has those who follow a doomed entity look at the same place when they resume.
    pub(super) fn anchor_followers(&mut self, id: EntityId) {
        let place = self.locate(View::Following { entity: id, radius: 0.0 });
        let Some((room, Some(Sphere { centre: position, .. }))) = place else { return };
        let all = (id, ClientId(0))..=(id, ClientId(u64::MAX));
        while let Some(&(_, client)) = self.followers.range(all.clone()).next() {
            let radius = self.clients[&client].view.and_then(View::radius).unwrap_or_default();
            self.note_view(client, View::Around { room, position, radius });
        }
    }

    /// Moves the scenes that follow a fresh entity to where it will appear.
    #[cold]
    pub(super) fn bring_followers(&mut self, index: usize) {
        self.for_followers(index, |world, scene| {
            let it = &world.scenes[scene];
            if world.locate(it.view) != Some((it.room, it.sphere)) {
                world.refocus(scene);
            }
        });
    }

    /// Acts on each scene that follows an entity.
    pub(super) fn for_followers(&mut self, index: usize, mut act: impl FnMut(&mut World, usize)) {
        let Some(entity) = self.entities.get(index).filter(|it| it.followed) else { return };
        let (mut next, last) = View::keys_following(entity.id);
        while let Some((&key, &scene)) = self.by_view.range(next..=last).next() {
            act(self, scene);
            next = (key.0, key.1, key.2, key.3 + 1);
        }
    }

    /// Where a view looks now.
    pub(super) fn locate(&self, view: View) -> Option<(Room, Option<Sphere>)> {
        let (room, centre, radius) = match view {
            View::Nothing => return None,
            View::Room(room) => return Some((room, None)),
            View::Around { room, position, radius } => (room, position, radius),
            View::Following { entity, radius } => {
                let entity = self.entity(entity)?;
                let pose = if entity.fresh { entity.pose } else { entity.published };
                (entity.room, pose.position, radius)
            }
        };
        let outer_radius = radius * (1.0 + self.config.view_margin);
        Some((room, Some(Sphere { centre, radius, outer_radius })))
    }

    /// Points a link at another view.
    pub(super) fn look(&mut self, link: usize, view: View) {
        self.post.effort.spend(VISIT);
        let own = self.links[link].scene.filter(|&scene| {
            let scene = &self.scenes[scene];
            scene.links.len() == 1 && scene.sphere.is_some() && view.radius().is_some()
        });
        let equal = self.by_view.get(&view.key()).copied();
        let Some(scene) = own.filter(|_| equal.is_none()) else {
            // Its owner may have just moved it, and this client has no right to the old place.
            if let (Some(scene), View::Around { position, .. }) = (equal, view)
                && self.scenes[scene].sphere.is_some_and(|sphere| sphere.centre != position)
            {
                self.refocus(scene);
            }
            let scene = equal.or_else(|| self.open_scene(view));
            return self.switch(link, scene);
        };
        let old = mem::replace(&mut self.scenes[scene].view, view);
        self.by_view.remove(&old.key());
        self.by_view.insert(view.key(), scene);
        match (old, view) {
            (View::Around { room: was, .. }, View::Around { room, .. })
                if was == room && old.radius() == view.radius() =>
            {
                self.waking.insert(scene);
            }
            _ => self.refocus(scene),
        }
    }

    /// Takes a link out of its scene, which goes if nobody else has it.
    pub(super) fn part(&mut self, link: usize) {
        let Some(index) = self.links[link].scene.take() else { return };
        let scene = &mut self.scenes[index];
        for place in scene.remove_link(self.links[link].place) {
            self.links[scene.links[place]].place = place;
        }
        if scene.links.is_empty() {
            scene.search = None;
            self.rooms.remove_scene(scene.room, scene.sphere, index);
            self.by_view.remove(&scene.view.key());
            self.waking.remove(index);
            self.abandoned.push(index);
            self.clear_abandoned();
        }
    }

    /// A new scene for `view`, unless that sees nothing.
    fn open_scene(&mut self, view: View) -> Option<usize> {
        let (room, sphere) = self.locate(view)?;
        let scene = self.scenes.insert(Scene::new(view, room, sphere));
        self.by_view.insert(view.key(), scene);
        self.enter_room(scene);
        Some(scene)
    }

    fn enter_room(&mut self, scene: usize) {
        self.rooms.add_scene(self.scenes[scene].room, self.scenes[scene].sphere, scene);
        if matches!(self.stage, Stage::Publishing(_)) {
            self.enlist(scene);
        }
        self.populate(scene);
    }

    /// Makes a scene agree with a view that has changed.
    fn refocus(&mut self, index: usize) {
        let Some((room, sphere)) = self.locate(self.scenes[index].view) else { return };
        let scene = &mut self.scenes[index];
        self.rooms.remove_scene(scene.room, scene.sphere, index);
        (scene.room, scene.sphere, scene.slack) = (room, sphere, 0.0);
        let mut from = 0;
        while let Some(slot) = self.scenes[index].filled.iter_from(from).next() {
            let member = self.scenes[index].member(slot);
            let (it, scene) = (&self.entities[member], &self.scenes[index]);
            if it.room != room || !(it.always_visible || scene.keeps(it.published.position)) {
                self.evict(index, member);
            }
            from = slot + 1;
        }
        self.enter_room(index);
        for &link in &self.scenes[index].links {
            self.links[link].loading = true;
            self.links[link].stir(&mut self.restless);
        }
    }

    /// Moves a link to another scene. What both hold is not destroyed, but gets its new slot.
    fn switch(&mut self, index: usize, to: Option<usize>) {
        let link = &mut self.links[index];
        let (from, known) = (link.scene, mem::take(&mut link.known));
        link.owed.clear();
        link.stale.clear();
        link.mistaken.clear();
        link.loading = true;
        link.stir(&mut self.restless);
        self.post.effort.spend(known.len() * ENTITY);
        for slot in known.iter() {
            let member = self.scenes[from.expect("it knew a slot")].member(slot);
            // Its search may not have got this far.
            if let Some(to) = to.filter(|&to| self.scenes[to].wants(&self.entities[member])) {
                self.admit(to, member);
            }
            let (link, entity) = (&mut self.links[index], &self.entities[member]);
            match to.and_then(|scene| entity.slot_in(scene)) {
                Some(slot) => link.known.insert(slot),
                None => self.post.tell(link, ToClient::Destroy { entity: entity.id }),
            }
        }
        if from != to {
            self.part(index);
            if let Some(scene) = to.map(|scene| &mut self.scenes[scene]) {
                (self.links[index].scene, self.links[index].place) = (to, scene.links.len());
                scene.links.push(index);
            }
        }
        if let Some(scene) = to {
            self.links[index].owed.copy_from(&self.scenes[scene].filled);
        }
    }
}
